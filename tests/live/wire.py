"""One answer in each of the four model APIs, as a stream of events."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Usage:
    """`input` is uncached input, and `output` includes reasoning."""

    input: int
    output: int
    cache_read: int
    cache_write: int

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Answer:
    id: str
    model: str
    think: str
    text: str
    calls: list[tuple[str, str, Json | str]]  # id, name and arguments
    usage: Usage

    @property
    def reasoning_tokens(self) -> int:
        return self.usage.output // 3 if self.think else 0


# None marks the place after the content and before the end, where a reply can be held.
Events = Iterator[Json | None]


def messages(answer: Answer) -> Events:
    """Anthropic's Messages API."""
    usage = answer.usage
    counts = {
        "input_tokens": usage.input,
        "output_tokens": 1,  # as in the real API, the true count comes last
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
        "cache_creation": {"ephemeral_5m_input_tokens": usage.cache_write, "ephemeral_1h_input_tokens": 0},
    }
    head = {"id": f"msg_{answer.id}", "type": "message", "role": "assistant", "model": answer.model}
    yield {"type": "message_start", "message": {**head, "content": [], "stop_reason": None, "usage": counts}}
    for index, (block, *deltas) in enumerate(content_blocks(answer)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield None
    end = {"stop_reason": "tool_use" if answer.calls else "end_turn", "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": {"output_tokens": usage.output}}
    yield {"type": "message_stop"}


def content_blocks(answer: Answer) -> Iterator[list[Json]]:
    """Each block as it opens, followed by its deltas."""
    if answer.think:
        yield [
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": answer.think},
            {"type": "signature_delta", "signature": "c2ln"},
        ]
    if answer.text:
        yield [{"type": "text", "text": ""}, {"type": "text_delta", "text": answer.text}]
    for call, name, arguments in answer.calls:
        yield [
            {"type": "tool_use", "id": f"toolu_{call}", "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        ]


def responses(answer: Answer) -> Events:
    """OpenAI's Responses API."""
    usage = answer.usage
    yield {"type": "response.created", "response": {"id": f"resp_{answer.id}"}}
    for index, item in enumerate(output_items(answer)):
        if item["type"] == "message":
            yield {"type": "response.output_item.added", "output_index": index, "item": {**item, "content": []}}
            yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": answer.text}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield None
    counts = {
        "input_tokens": usage.prompt,
        "input_tokens_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": answer.reasoning_tokens},
        "total_tokens": usage.prompt + usage.output,
    }
    yield {"type": "response.completed", "response": {"id": f"resp_{answer.id}", "usage": counts}}


def output_items(answer: Answer) -> Iterator[Json]:
    """A tool's name may start with `namespace.`, and text for arguments makes a freeform call."""
    if answer.think:
        summary = [{"type": "summary_text", "text": answer.think}]
        yield {"type": "reasoning", "id": f"rs_{answer.id}", "encrypted_content": "b3BhcXVl", "summary": summary}
    if answer.text:
        yield {
            "type": "message",
            "id": f"msg_{answer.id}",
            "role": "assistant",
            "phase": "commentary" if answer.calls else "final_answer",
            "content": [{"type": "output_text", "text": answer.text}],
        }
    for call, path, arguments in answer.calls:
        namespace, _, name = path.rpartition(".")
        item = {"name": name, "call_id": f"call_{call}", **({"namespace": namespace} if namespace else {})}
        if isinstance(arguments, str):
            yield {"type": "custom_tool_call", "id": f"ctc_{call}", "input": arguments, **item}
        else:
            yield {"type": "function_call", "id": f"fc_{call}", "arguments": json.dumps(arguments), **item}


def chat(answer: Answer) -> Events:
    """OpenAI's Chat Completions API."""

    def chunk(delta: Json, finish: str | None = None) -> Json:
        return {
            "id": f"chatcmpl-{answer.id}",
            "object": "chat.completion.chunk",
            "created": 1_700_000_000,
            "model": answer.model,
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
        }

    yield chunk({"role": "assistant", **({"reasoning_content": answer.think} if answer.think else {})})
    if answer.text:
        yield chunk({"content": answer.text})
    yield None
    for index, (call, name, arguments) in enumerate(answer.calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        yield chunk({"tool_calls": [{"index": index, "id": f"call_{call}", "type": "function", "function": function}]})
    usage = answer.usage
    counts = {
        "prompt_tokens": usage.prompt,
        "prompt_tokens_details": {"cached_tokens": usage.cache_read},
        "completion_tokens": usage.output,
        "completion_tokens_details": {"reasoning_tokens": answer.reasoning_tokens},
        "total_tokens": usage.prompt + usage.output,
    }
    yield {**chunk({}, "tool_calls" if answer.calls else "stop"), "usage": counts}


def gemini(answer: Answer) -> Events:
    """Google's Gemini API."""

    def chunk(parts: list[Json], **rest: str) -> Json:
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **rest}
        return {"candidates": [candidate], "modelVersion": answer.model, "responseId": answer.id}

    if answer.think:
        yield chunk([{"text": f"**Planning** {answer.think}", "thought": True}])
    if answer.text:
        yield chunk([{"text": answer.text}])
    yield None
    usage = answer.usage
    counts = {
        "promptTokenCount": usage.prompt,
        "cachedContentTokenCount": usage.cache_read,
        "candidatesTokenCount": usage.output - answer.reasoning_tokens,
        "thoughtsTokenCount": answer.reasoning_tokens,
        "totalTokenCount": usage.prompt + usage.output,
    }
    calls = [
        {"functionCall": {"name": name, "args": args}, "thoughtSignature": "c2ln"} for _, name, args in answer.calls
    ]
    yield {**chunk(calls or [{"text": ""}], finishReason="STOP"), "usageMetadata": counts}


def whole_message(answer: Answer) -> Json:
    first, *_ = filter(None, messages(answer))
    message = first["message"]
    usage = {**message["usage"], "output_tokens": answer.usage.output}
    return {**message, "content": [{"type": "text", "text": answer.text}], "stop_reason": "end_turn", "usage": usage}


def whole_chat(answer: Answer) -> Json:
    *_, last = filter(None, chat(answer))
    message = {"role": "assistant", "content": answer.text}
    return {**last, "object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}


def whole_gemini(answer: Answer) -> Json:
    *_, last = filter(None, gemini(answer))
    last["candidates"][0]["content"]["parts"] = [{"text": answer.text}]
    return last


@dataclass(frozen=True)
class Api:
    path: str  # what the path of its requests contains
    history: str  # the key of the conversation in a request
    stream: Callable[[Answer], Events]
    whole: Callable[[Answer], Json] | None  # for a request that wants no stream: the text alone
    cache_writes: bool = False
    closing: str = ""


APIS = [
    Api("/messages", "messages", messages, whole_message, cache_writes=True),
    Api("/responses", "input", responses, None, cache_writes=True),
    Api("/chat/completions", "messages", chat, whole_chat, closing="data: [DONE]\n\n"),
    Api("/models/", "contents", gemini, whole_gemini),
]
