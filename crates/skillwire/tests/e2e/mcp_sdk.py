"""Uses Skillwire with the official MCP client: both transports, in both generations of the protocol."""

import asyncio
import sys
from typing import Literal

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

BINARY, URL, TOKEN = sys.argv[1:]
MODES: tuple[Literal["legacy", "auto"], ...] = ("legacy", "auto")


async def call(client: Client, tool: str, **arguments: str) -> str:
    result = await client.call_tool(tool, arguments)
    text = result.content[0]
    assert not result.is_error and text.type == "text", result
    return text.text


async def use(client: Client, mode: str) -> None:
    tools = [tool.name for tool in (await client.list_tools()).tools]
    assert "skill_revert" in tools, tools
    assert (await call(client, "find_skills", query="fill in a form")).startswith("- pdf:")
    assert "$1,000" in await call(client, "activate_skill", name="pdf")
    assert await call(client, "read_skill_file", skill="pdf", path="references/form fields.md") == "The fields."
    assert await call(client, "run_skill", name="pdf", message="go") == "pdf(go)"
    assert "$1,000" in str(await client.get_prompt("pdf", {"arguments": "go"}))
    assert "license: MIT" in str(await client.read_resource("skill://pdf/SKILL.md"))

    create = call(client, "skill_create", name="greet", content="description: Greets\npersonality: Hi\n")
    if mode == "auto":
        async with client.listen(prompts_list_changed=True) as changes:
            await create
            await anext(changes)
    else:
        await create
    assert "greet" in [prompt.name for prompt in (await client.list_prompts()).prompts]
    await call(client, "skill_revert", name="greet")


async def main() -> None:
    for mode in MODES:
        async with Client(StdioServerParameters(command=BINARY, args=["mcp"]), mode=mode) as client:
            await use(client, mode)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(f"{URL}/mcp", http_client=http), mode=mode) as client,
        ):
            await use(client, mode)


asyncio.run(main())
