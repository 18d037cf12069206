"""A forum's backend that holds flagged posts for review.

    evenhand train examples/posts.csv --out posts.evenhand
    FORUM_MODEL=posts.evenhand FORUM_KEY=... uvicorn --factory examples.backend:from_environment

Posts are kept in memory, where a real forum has its database.
"""

import os
import secrets
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import Base64Bytes, BaseModel, Field

import evenhand as eh
from evenhand.serve import create_app


class Post(BaseModel):
    text: str = Field(max_length=20_000)
    image: Base64Bytes | None = None


def forum(moderator: eh.Moderator, staff_key: str) -> FastAPI:
    app = FastAPI(title="Forum")
    published: list[Post] = []
    held: list[dict[str, Any]] = []

    def staff(shown: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> None:
        if not secrets.compare_digest(shown.credentials.encode(), staff_key.encode()):
            raise HTTPException(401, "Staff only.")

    # Not async: FastAPI then runs it in a thread, so reading an image stops no other request.
    @app.post("/posts", status_code=201)
    def submit(post: Post) -> dict[str, str]:
        (decision,) = moderator.moderate_many([(post.text, post.image)])
        # A post that could not be judged is held too, or a damaged image would get anything in.
        if decision.error or decision.flagged:
            held.append({"text": decision.text or post.text, **decision.to_dict()})
            return {"status": "held"}
        published.append(post)
        return {"status": "published"}

    @app.get("/posts")
    def read() -> list[Post]:
        return published

    @app.get("/review", dependencies=[Depends(staff)])
    def review() -> list[dict[str, Any]]:
        return held

    # For the forum's other services. FastAPI's dependencies do not reach a mounted app.
    app.mount("/moderation", create_app(moderator, categories=["hate"], api_key=staff_key))
    return app


def from_environment() -> FastAPI:
    return forum(eh.Moderator.load(os.environ["FORUM_MODEL"]), os.environ["FORUM_KEY"])
