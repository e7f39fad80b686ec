"""A web application that keeps each user's memories in a namespace of their own.

Run it with `uvicorn web_application:app`. It believes the `X-User` header, so put it behind a proxy
that signs users in and sets that header.
"""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from lorelog import AsyncMemory, InvalidInputError


@asynccontextmanager
async def lifespan(_: Starlette) -> AsyncGenerator[dict[str, AsyncMemory]]:
    async with AsyncMemory.open("application-memory") as memory:
        await memory.load_model()
        yield {"memory": memory}


def memory_and_user(request: Request) -> tuple[AsyncMemory, str]:
    if not (user := request.headers.get("X-User")):
        raise HTTPException(401)
    return request.state.memory, f"user-{user}"


async def remember(request: Request) -> Response:
    """A second PUT with the same key updates the entry."""
    memory, user = memory_and_user(request)
    text = (await request.body()).decode(errors="replace")
    entry = await memory.remember(text, namespace=user, key=request.path_params["key"])
    return JSONResponse({"id": entry.id})


async def recall(request: Request) -> Response:
    memory, user = memory_and_user(request)
    hits = await memory.recall(request.query_params.get("q", ""), namespace=user, limit=5)
    return JSONResponse([hit.entry.text for hit in hits])


async def forget_user(request: Request) -> Response:
    memory, user = memory_and_user(request)
    return JSONResponse({"erased": len((await memory.forget_namespace(user)).ids)})


async def refuse(_: Request, error: Exception) -> Response:
    """The message never repeats the text, which may be a secret."""
    return JSONResponse({"error": str(error)}, 400)


app = Starlette(
    routes=[
        Route("/memories/{key}", remember, methods=["PUT"]),
        Route("/memories", recall, methods=["GET"]),
        Route("/memories", forget_user, methods=["DELETE"]),
    ],
    exception_handlers={InvalidInputError: refuse},
    lifespan=lifespan,
)
