"""Talks to Skillwire with OpenAI's own client. Arguments: the base URL and the token."""

import sys
from collections.abc import Callable

import openai

client = openai.OpenAI(base_url=sys.argv[1], api_key=sys.argv[2])
create = client.chat.completions.create


def user(text: str) -> list[dict[str, str]]:
    return [{"role": "user", "content": text}]


def raises(kind: type[Exception], part: str, call: Callable[[], object]) -> None:
    try:
        call()
    except kind as error:
        assert part in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")


assert {"constellation", "skill/planner", "pipeline/p"} <= {model.id for model in client.models.list()}

whole = create(model="constellation", messages=user("/plan a shed"), temperature=0.5)
assert whole.choices[0].message.content == "planner(a shed)" and whole.usage.total_tokens > 0

with client.chat.completions.stream(model="pipeline/p", messages=user("x"), stream_options={"include_usage": True}) as stream:
    final = stream.get_final_completion()
assert final.choices[0].message.content == "summarizer(planner(x))"
assert final.choices[0].finish_reason == "stop" and final.usage.completion_tokens > 0

table = {"type": "file", "file": {"filename": "sums.csv", "file_data": "data:text/csv;base64,YSxi"}}
assert "sums.csv" in create(model="skill/planner", messages=[{"role": "user", "content": [table]}]).choices[0].message.content
remote = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": f"{sys.argv[1]}/flag.png"}}]}]
raises(openai.BadRequestError, "data:", lambda: create(model="skill/planner", messages=remote))

raises(openai.NotFoundError, "no skill", lambda: create(model="skill/nope", messages=user("x")))
raises(openai.InternalServerError, "400", lambda: create(model="skill/planner", messages=user("fail")))
raises(openai.APIError, "400", lambda: list(create(model="skill/planner", messages=user("fail"), stream=True)))
raises(openai.AuthenticationError, "Bearer", lambda: client.with_options(api_key="wrong").models.list())
