"""Writes DICOM SEG, for masks of 6 x 5 x 7 voxels."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.pixels import pack_bits


def dicom_seg(name, masks, kind="BINARY"):
    """Frames of the slices that hold anything, last first."""

    def item(**tags):
        found = Dataset()
        found.update(tags)
        return [found]

    frames = [(n, k) for n, mask in masks.items() for k in range(6, -1, -1) if mask[..., k].any()]
    pixels = np.array([masks[n][..., k].T for n, k in frames], np.uint8)
    (data,) = item(
        SOPClassUID=uid.SegmentationStorage,
        SOPInstanceUID="1.2.3",
        SegmentationType=kind,
        MaximumFractionalValue=255,
        Rows=5,
        Columns=6,
        NumberOfFrames=len(frames),
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        PixelRepresentation=0,
        **dict.fromkeys(("BitsAllocated", "BitsStored"), 1 if kind == "BINARY" else 8),
        PixelData=pack_bits(pixels) if kind == "BINARY" else (pixels * 200).tobytes(),
    )
    data.SegmentSequence = [item(SegmentNumber=n, SegmentLabel=f"organ {n}")[0] for n in masks]
    data.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=[0, -1, 0, 1, 0, 0]),
        PixelMeasuresSequence=item(PixelSpacing=[0.5, 0.8], SliceThickness=2.5),
    )
    data.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=[-10, 20, 30 + 2.5 * k]),
            SegmentIdentificationSequence=item(ReferencedSegmentNumber=n),
        )[0]
        for n, k in frames
    ]
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    data.save_as(name, enforce_file_format=True)
    return name
