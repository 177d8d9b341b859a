"""`python -m schemas` rewrites the JSON Schema files that other languages use."""

import json
from pathlib import Path

from schemas.events import EVENT
from schemas.profile import Change, Profile
from schemas.reading import Reading

FOLDER = Path(__file__).parent / "json"


def documents() -> dict[str, str]:
    schemas = {
        "event": EVENT.json_schema(),
        "reading": Reading.model_json_schema(),
        "profile": Profile.model_json_schema(mode="serialization"),
        "change": Change.model_json_schema(mode="serialization"),
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.schema.json": json.dumps(dialect | s, indent=2) + "\n" for name, s in schemas.items()}


if __name__ == "__main__":
    for name, text in documents().items():
        (FOLDER / name).write_text(text, "utf-8")
