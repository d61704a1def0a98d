"""From a saved model folder to an Evaluator, through ONNX Runtime."""
