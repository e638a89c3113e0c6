"""The benchmark's three-stage chain in LangGraph with SQLite checkpoints, behind a minimal HTTP handler.

Arguments: the model's base URL, the database file, and `streaming` or `whole`. It prints its port.
"""

import asyncio
import sys
import uuid
from collections.abc import Awaitable, Callable
from typing import TypedDict

from aiohttp import web
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph

STAGES = ["researcher", "planner", "coder"]
base_url, database, mode = sys.argv[1:]
model = ChatOpenAI(model="model", base_url=base_url, api_key="unused", streaming=mode == "streaming")


class State(TypedDict):
    text: str


def stage(name: str) -> Callable[[State], Awaitable[State]]:
    async def call(state: State) -> State:
        reply = await model.ainvoke([("system", f"You are the {name}."), ("user", state["text"])])
        return {"text": reply.content}

    return call


async def main() -> None:
    builder = StateGraph(State)
    for name in STAGES:
        builder.add_node(name, stage(name))
    for before, after in zip([START, *STAGES], [*STAGES, END]):
        builder.add_edge(before, after)

    async with AsyncSqliteSaver.from_conn_string(database) as checkpoints:
        graph = builder.compile(checkpointer=checkpoints)

        async def run(request: web.Request) -> web.Response:
            message = (await request.json())["message"]
            state = await graph.ainvoke({"text": message}, {"configurable": {"thread_id": uuid.uuid4().hex}})
            return web.json_response({"output": state["text"]})

        app = web.Application()
        app.router.add_post("/api/runs", run)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        print(runner.addresses[0][1], flush=True)
        await asyncio.Event().wait()


asyncio.run(main())
