"""A prediction service for a classifier with named features. It needs fastapi and uvicorn.

python train.py churn.adaboost
MODEL_PATH=churn.adaboost uvicorn app:app --workers 2
curl localhost:8000/predict --json '{"months": 3, "monthly_fee": null, "plan": "monthly"}'
"""

import os
from typing import Annotated

from fastapi import Body, FastAPI, HTTPException

import adaboost_c

Row = dict[str, float | int | bool | str | None]
MAX_BATCH = 10_000

# Loaded once, when the worker starts: a bad file stops the start, and not the first request.
model = adaboost_c.load(os.environ.get("MODEL_PATH", "churn.adaboost"))
classes = model.classes_.tolist()
app = FastAPI(title="adaboost_c example service")


def answer(row: Row) -> dict:
    try:
        label, probabilities = model.predict_one(row), model.predict_proba_one(row)
    except (ValueError, TypeError) as error:  # An absent key, or text in a column of numbers.
        raise HTTPException(422, str(error)) from error
    return {
        "label": label,
        "probabilities": dict(zip(classes, probabilities.tolist(), strict=True)),
    }


@app.get("/model")
async def describe() -> dict:
    features = zip(model.feature_names_in_, model.categories_, strict=True)
    return {"classes": classes, "features": dict(features)}


# A row takes microseconds, less than handing it to a thread would.
@app.post("/predict")
async def predict(row: Row) -> dict:
    return answer(row)


@app.post("/predict-many")
def predict_many(rows: Annotated[list[Row], Body(max_length=MAX_BATCH)]) -> list[dict]:
    return [answer(row) for row in rows]
