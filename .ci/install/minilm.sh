# A real model for `accelscope layers`. Its test skips where the model hub cannot be reached.
.venv/bin/pip install -q --no-compile --upgrade --target .venv/hub huggingface_hub
ACCELSCOPE_MINILM="$(PYTHONPATH=.venv/hub .venv/bin/python -c 'from huggingface_hub import hf_hub_download as fetch
print(fetch("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))' || true)"
export ACCELSCOPE_MINILM
