"""Randomly initialised backbones of the real architectures, small enough to run in milliseconds."""

import json
import string

import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers, processors

TOWER = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
TOWER["num_attention_heads"] = 2
# OWL-ViT reads a text's embedding at its highest token id, so the end marker comes last.
TOKENS = ["<pad>", "<unknown>", *string.ascii_lowercase, "<end>"]
TEXT = {"vocab_size": len(TOKENS), "pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 28}
OWL = {
    "text_config": {**TOWER, **TEXT, "max_position_embeddings": 32},
    "vision_config": {**TOWER, "image_size": 128, "patch_size": 16},
    "projection_dim": 32,
}


def make_tiny_backbones(folder, seed=0):
    """Write the three models, and return them as the `backbones=` argument."""
    torch.manual_seed(seed)
    siglip = hf.SiglipConfig(
        text_config={**TOWER, **TEXT, "max_position_embeddings": 32},
        vision_config={**TOWER, "image_size": 32, "patch_size": 16},
    )
    detr = hf.DetrConfig(
        backbone_config=hf.ResNetConfig(
            embedding_size=4, hidden_sizes=[4, 4, 4, 8], depths=[1] * 4, out_features=["stage4"]
        ),
        d_model=16,
        encoder_layers=1,
        decoder_layers=1,
        encoder_ffn_dim=16,
        decoder_ffn_dim=16,
        num_queries=5,
        id2label={0: "person", 1: "dog"},
    )
    built = {
        "owl": hf.OwlViTForObjectDetection(hf.OwlViTConfig(**OWL)),
        "detr": hf.DetrForObjectDetection(detr),
        "siglip": hf.SiglipModel(siglip),
    }
    calm_heads(built["owl"])
    return {role: save_backbone(model, folder / role) for role, model in built.items()}


def calm_heads(owl):
    """As initialised, they saturate: boxes would have no area, and logits be in the hundreds."""
    for head in owl.box_head, owl.class_head:
        for parameter in head.parameters():
            torch.nn.init.normal_(parameter, std=0.1)
    torch.nn.init.constant_(owl.box_head.dense2.bias[2:], 1.0)


def save_backbone(model, folder):
    model.save_pretrained(folder)
    scaling = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(scaling))
    _letter_tokenizer().save_pretrained(folder)
    return str(folder)


def _letter_tokenizer():
    ids = {token: index for index, token in enumerate(TOKENS)}
    tokenizer = Tokenizer(models.BPE(ids, [], unk_token="<unknown>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="$A <end>", special_tokens=[("<end>", ids["<end>"])]
    )
    return hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>")
