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
    """Write the models, and return them as the `backbones=` argument."""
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
    built["sam"] = _sam()
    return {role: save_backbone(model, folder / role) for role, model in built.items()}


def _sam():
    trunk = {"hidden_size": 4, "embed_dim_per_stage": [4, 8, 16, 32], "blocks_per_stage": [1] * 4}
    trunk |= {"num_attention_heads_per_stage": [1] * 4, "global_attention_blocks": []}
    vision = {"backbone_channel_list": [32, 16, 8, 4], "fpn_hidden_size": 16}
    decoder = {"hidden_size": 16, "mlp_dim": 16, "num_attention_heads": 1, "iou_head_hidden_dim": 8}
    config = hf.Sam2Config(
        vision_config=hf.Sam2VisionConfig(backbone_config=hf.Sam2HieraDetConfig(**trunk), **vision),
        prompt_encoder_config={"hidden_size": 16, "mask_input_channels": 4},
        mask_decoder_config=decoder,
    )
    model = hf.Sam2Model(config)
    for parameter in model.parameters():  # as initialised, its masks would hardly heed a prompt
        torch.nn.init.normal_(parameter, std=0.3)
    return model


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
