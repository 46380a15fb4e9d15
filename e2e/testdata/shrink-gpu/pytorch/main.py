"""Checks the layers of a small language model, and then trains it for a few steps."""
import io
import math
import sys
import time
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nn

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

CORPUS = """
The river leaves the hills in spring and fills the lower fields.
The miller lifts the gate, the wheel turns, and the stones begin to grind.
In summer the water falls, the wheel slows, and the carts wait in the yard.
When the rain returns the miller sleeps, because the river works all night.
"""


@dataclass
class Config:
    vocabulary: int
    width: int = 64
    heads: int = 4
    layers: int = 2
    context: int = 32
    batch: int = 8
    steps: int = 4
    warmup: int = 2
    rate: float = 3e-3
    decay: float = 0.1


class Tokenizer:
    """Gives each character of the corpus a number."""

    def __init__(self, text):
        self.characters = sorted(set(text))
        self.numbers = {c: i for i, c in enumerate(self.characters)}

    def __len__(self):
        return len(self.characters)

    def encode(self, text):
        return torch.tensor([self.numbers[c] for c in text], device=DEVICE)

    def decode(self, tokens):
        return "".join(self.characters[i] for i in tokens.tolist())


class Batches:
    """Draws windows of the text, each with the characters that follow it."""

    def __init__(self, tokens, config, seed):
        self.tokens = tokens
        self.config = config
        self.random = torch.Generator().manual_seed(seed)

    def draw(self):
        length = self.config.context
        last = len(self.tokens) - length - 1
        starts = torch.randint(last, (self.config.batch,), generator=self.random)
        windows = torch.stack([self.tokens[s : s + length + 1] for s in starts.tolist()])
        return windows[:, :-1], windows[:, 1:]


class RMSNorm(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(width))

    def forward(self, x):
        mean_square = x.pow(2).mean(-1, keepdim=True)
        return self.gain * x * torch.rsqrt(mean_square + 1e-5)


def rotate(x, offset=0):
    """Turns pairs of channels by an angle that grows with their position."""
    length, half = x.shape[-2], x.shape[-1] // 2
    speeds = 10000.0 ** (-torch.arange(half, device=x.device) / half)
    positions = torch.arange(offset, offset + length, device=x.device)
    angles = positions[:, None] * speeds[None, :]
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    first, second = x[..., :half], x[..., half:]
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


class Cache:
    """Holds one layer's keys and values while text is generated."""

    def __init__(self):
        self.keys = None
        self.values = None

    def length(self):
        return 0 if self.keys is None else self.keys.shape[-2]

    def extend(self, keys, values):
        if self.keys is not None:
            keys = torch.cat([self.keys, keys], -2)
            values = torch.cat([self.values, values], -2)
        self.keys, self.values = keys, values
        return keys, values


class Attention(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.heads = config.heads
        self.project = nn.Linear(config.width, 3 * config.width, bias=False)
        self.merge = nn.Linear(config.width, config.width, bias=False)

    def split(self, x):
        batch, length, _ = x.shape
        return x.reshape(batch, length, self.heads, -1).transpose(1, 2)

    def forward(self, x, cache=None):
        queries, keys, values = map(self.split, self.project(x).chunk(3, -1))
        offset = cache.length() if cache else 0
        queries, keys = rotate(queries, offset), rotate(keys, offset)
        if cache:
            keys, values = cache.extend(keys, values)
        scores = queries @ keys.transpose(-1, -2) / math.sqrt(keys.shape[-1])
        future = torch.ones(scores.shape[-2:], dtype=torch.bool, device=x.device)
        scores = scores.masked_fill(future.triu(offset + 1), -math.inf)
        mixed = scores.softmax(-1) @ values
        return self.merge(mixed.transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    def __init__(self, config):
        super().__init__()
        hidden = 8 * config.width // 3
        self.gate = nn.Linear(config.width, hidden, bias=False)
        self.up = nn.Linear(config.width, hidden, bias=False)
        self.down = nn.Linear(hidden, config.width, bias=False)

    def forward(self, x):
        return self.down(F.silu(self.gate(x)) * self.up(x))


class Block(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.before_attention = RMSNorm(config.width)
        self.attention = Attention(config)
        self.before_feed_forward = RMSNorm(config.width)
        self.feed_forward = FeedForward(config)

    def forward(self, x, cache=None):
        x = x + self.attention(self.before_attention(x), cache)
        return x + self.feed_forward(self.before_feed_forward(x))


class Model(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.embed = nn.Embedding(config.vocabulary, config.width)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.norm = RMSNorm(config.width)
        nn.init.normal_(self.embed.weight, std=0.05)

    def forward(self, tokens, caches=None):
        x = self.embed(tokens)
        for i, block in enumerate(self.blocks):
            x = block(x, caches[i] if caches else None)
        return self.norm(x) @ self.embed.weight.T

    def loss(self, inputs, targets):
        logits = self(inputs).float()
        return F.cross_entropy(logits.flatten(0, 1), targets.flatten())


class Lion:
    """Steps by the sign of the momentum, and so keeps no second moment."""

    def __init__(self, parameters, decay):
        self.parameters = list(parameters)
        self.momenta = [torch.zeros_like(p) for p in self.parameters]
        self.decay = decay

    @torch.no_grad()
    def step(self, rate):
        for parameter, momentum in zip(self.parameters, self.momenta):
            if parameter.dim() > 1:
                parameter.mul_(1 - rate * self.decay)
            direction = momentum.lerp(parameter.grad, 0.1).sign()
            parameter.sub_(direction, alpha=rate)
            momentum.lerp_(parameter.grad, 0.01)
            parameter.grad = None


def rate_at(step, config):
    if step < config.warmup:
        return config.rate * (step + 1) / config.warmup
    progress = (step - config.warmup) / max(1, config.steps - config.warmup)
    return config.rate * (1 + math.cos(math.pi * progress)) / 2


def expect(layer, got, want):
    if abs(got - want) > 0.05:
        print(f"{layer} is wrong: got {got:.2f}, want {want:.2f}")
        sys.exit(1)
    print(f"{layer} is right")


def check_rotation(dtype):
    x = torch.randn(2, 8, 16, device=DEVICE, dtype=dtype)
    growth = rotate(x).float().norm() / x.float().norm()
    expect("rotation", growth.item(), 1)


def check_norm(dtype):
    norm = RMSNorm(64).to(DEVICE, dtype)
    for scale in (1, 30, 1000):
        x = scale * torch.randn(4, 64, device=DEVICE, dtype=dtype)
        expect("norm", norm(x).float().pow(2).mean().item(), 1)


def check_causality(config, dtype):
    attention = Attention(config).to(DEVICE, dtype)
    x = torch.randn(1, 8, config.width, device=DEVICE, dtype=dtype)
    changed = x.clone()
    changed[:, -1] += 5
    leak = (attention(x) - attention(changed))[:, :-1].abs().max()
    expect("causality", leak.item(), 0)


def check_cache(config, dtype):
    attention = Attention(config).to(DEVICE, dtype)
    x = torch.randn(1, 8, config.width, device=DEVICE, dtype=dtype)
    cache = Cache()
    stepwise = torch.cat([attention(x[:, i : i + 1], cache) for i in range(8)], 1)
    expect("cache", (stepwise - attention(x)).abs().max().item(), 0)


def train(model, batches, config):
    optimizer = Lion(model.parameters(), config.decay)
    for step in range(config.steps):
        began = time.perf_counter()
        loss = model.loss(*batches.draw())
        loss.backward()
        optimizer.step(rate_at(step, config))
        took = time.perf_counter() - began
        print(f"step {step}: loss {loss.item():.3f} in {1000 * took:.0f} ms")


@torch.no_grad()
def perplexity(model, batches, count=2):
    losses = [model.loss(*batches.draw()) for _ in range(count)]
    return torch.stack(losses).mean().exp().item()


def pick_likely(logits, mass=0.9):
    """Samples among the likeliest tokens that together have the given mass."""
    chances, order = logits.float().softmax(-1).sort(descending=True)
    chances[chances.cumsum(-1) - chances > mass] = 0
    return order[torch.multinomial(chances, 1)]


@torch.no_grad()
def generate(model, prompt, length):
    caches = [Cache() for _ in model.blocks]
    text, latest = prompt, prompt
    for _ in range(length):
        logits = model(latest[None], caches)[0, -1]
        latest = pick_likely(logits)
        text = torch.cat([text, latest])
    return text


def reloaded(model, config, dtype):
    checkpoint = io.BytesIO()
    torch.save(model.state_dict(), checkpoint)
    print(f"the checkpoint has {checkpoint.tell()} bytes")
    checkpoint.seek(0)
    copy = Model(config).to(DEVICE, dtype)
    copy.load_state_dict(torch.load(checkpoint))
    return copy


def describe(model):
    total = sum(p.numel() for p in model.parameters())
    print(f"{total} parameters on {DEVICE}, with PyTorch {torch.__version__}")


def main():
    dtype = getattr(torch, sys.argv[1])
    torch.manual_seed(0)
    check_rotation(dtype)
    check_norm(dtype)

    tokenizer = Tokenizer(CORPUS)
    config = Config(vocabulary=len(tokenizer))
    check_causality(config, dtype)
    check_cache(config, dtype)

    tokens = tokenizer.encode(CORPUS)
    split = len(tokens) * 3 // 4
    model = Model(config).to(DEVICE, dtype)
    describe(model)
    train(model, Batches(tokens[:split], config, seed=1), config)

    model = reloaded(model, config, dtype)
    print(f"perplexity {perplexity(model, Batches(tokens[split:], config, seed=2)):.1f}")
    print(repr(tokenizer.decode(generate(model, tokenizer.encode("The "), 12))))


if __name__ == "__main__":
    main()
