"""What the tests share. Every server here is a real one."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "service" / "nextlabel" / "example.jsonl"
