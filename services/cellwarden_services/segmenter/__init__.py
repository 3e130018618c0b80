"""The segmenter: finds the cells in images, with onnxruntime and no torch."""
