"""Readers of boxes, masks and keypoints. Each gives `Detections`; `formats.read_side` chooses."""
