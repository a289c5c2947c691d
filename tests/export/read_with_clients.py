"""Prints what Ultralytics and Label Studio's SDK read from exports of boxes, and one of masks.

It runs by itself, since Ultralytics patches Pillow and PyTorch as it is imported.
"""

import json
import os
import sys
from pathlib import Path
from urllib.parse import unquote

import numpy as np

folder, with_masks, settings = map(Path, sys.argv[1:])
(settings / "Ultralytics").mkdir(parents=True)
for font in "Arial.ttf", "Arial.Unicode.ttf":  # or it would download them
    (settings / "Ultralytics" / font).touch()
os.environ.update(YOLO_CONFIG_DIR=str(settings), YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false")


def stay_offline(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"A client tried the network: {arguments}")


def ultralytics():
    from ultralytics import settings
    from ultralytics.data import YOLODataset
    from ultralytics.data.utils import check_det_dataset
    from ultralytics.utils.ops import xywhn2xyxy

    settings.update(sync=False)
    data = check_det_dataset(str(folder / "data.yaml"), autodownload=False)
    for split in "train", "val":
        dataset = YOLODataset(data[split], data=data, augment=False)
        assert dataset[0]["img"].shape[0] == 3
        for each in dataset.labels:
            boxes = xywhn2xyxy(each["bboxes"], *each["shape"][::-1]).tolist()
            names = [data["names"][int(number)] for (number,) in each["cls"]]
            yield Path(each["im_file"]).stem, list(zip(names, boxes, strict=True))


def training_masks():
    """The first picture's, as Ultralytics fills them in to train a segmenter."""
    from ultralytics.cfg import get_cfg
    from ultralytics.data import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    data = check_det_dataset(str(with_masks / "data.yaml"), autodownload=False)
    hyp = get_cfg(overrides={"mask_ratio": 1, "overlap_mask": False})
    sample = YOLODataset(data["train"], data=data, task="segment", augment=False, hyp=hyp)[0]
    pairs = zip(sample["cls"], sample["masks"], strict=True)
    return {data["names"][int(number)]: np.flatnonzero(mask).tolist() for number, mask in pairs}


def label_studio():
    from label_studio_sdk.converter.utils import convert_annotation_to_yolo
    from label_studio_sdk.label_interface import LabelInterface
    from ultralytics.utils.ops import xywhn2xyxy

    interface = LabelInterface((folder / "label-studio.xml").read_text(encoding="utf-8"))
    interface.validate()
    for task in json.loads((folder / "label-studio.json").read_text()):
        assert interface.validate_task({"data": task["data"]})
        (prediction,) = task["predictions"]
        errors = interface.validate_prediction(prediction | {"task": 1}, return_errors=True)
        assert not errors, errors
        image = folder / unquote(task["data"]["image"].partition("?d=")[2])
        assert image.is_file()
        found = []
        for result in prediction["result"]:
            shares = np.array(convert_annotation_to_yolo(result["value"]))
            box = xywhn2xyxy(shares, result["original_width"], result["original_height"])
            found.append((result["value"]["rectanglelabels"][0], box.tolist()))
        yield image.stem, found


sys.addaudithook(stay_offline)
boxes = {client.__name__: dict(client()) for client in (ultralytics, label_studio)}
print(json.dumps({"boxes": boxes, "masks": training_masks()}))
