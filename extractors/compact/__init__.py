"""The compact reader: a small encoder that tags the spans of a session. See docs/model-card.md."""

import os

# Unless this is set before its import, ONNX Runtime stores a device id and reports its use to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
