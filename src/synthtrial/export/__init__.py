"""What leaves a study for other tools: synthetic images, and the model as ONNX."""
