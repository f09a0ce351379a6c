"""Puts LangExtract's output through the gate. Nothing is stored.

Usage: CHARTGATE_URL=... CHARTGATE_TOKEN=... check_langextract.py REPORT MODEL-URL MODEL
It needs `pip install 'langextract[openai]'`.
"""

import json
import os
import sys
from pathlib import Path

import langextract as lx
import requests
from langextract.providers.openai import OpenAILanguageModel

EXAMPLE = lx.data.ExampleData(
    text="Albumin  4.1  g/dL  3.5 - 5.0",
    extractions=[lx.data.Extraction("result", "Albumin", attributes={"value": "4.1", "unit": "g/dL"})],
)

report_path, model_url, model_name = sys.argv[1:]
report, url = Path(report_path).read_bytes(), os.environ["CHARTGATE_URL"]
gate = requests.Session()
gate.headers["Authorization"] = f"Bearer {os.environ['CHARTGATE_TOKEN']}"

text = gate.post(f"{url}/v1/text", report)
text.raise_for_status()
extracted = lx.extract(
    "\n".join(text.json()["pages"]),
    prompt_description="Extract each test's name, with its value and unit as printed.",
    examples=[EXAMPLE],
    model=OpenAILanguageModel(model_name, api_key=os.environ.get("OPENAI_API_KEY", "none"), base_url=model_url),
    use_schema_constraints=False,
    show_progress=False,
)
claims = [(found.attributes or {}) | {"analyte": found.extraction_text} for found in extracted.extractions]

checked = gate.post(f"{url}/v1/check", files={"report": report, "claims": json.dumps(claims)})
checked.raise_for_status()
for claim, judged in zip(claims, checked.json()["claims"], strict=True):
    print(judged["verdict"], claim["analyte"], claim.get("value"), *(found["message"] for found in judged["findings"]))
