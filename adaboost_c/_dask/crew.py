"""The client's line to the workers that hold one fit's rows."""

import asyncio
import itertools
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, Self

import numpy as np
from distributed import Actor, Client, Future

from .blocks import Source
from .holder import Command, Holder

#: Seconds between two checks, while waiting, that no worker is gone.
PATIENCE = 0.5


class Crew:
    """Commands wait in a queue, and go out with the next one that has an answer."""

    def __init__(self, client: Client) -> None:
        if client.asynchronous:
            raise ValueError("client must be a blocking Client, not one with asynchronous=True.")
        self.client = client
        #: Each worker that the fit counts on, with its threads.
        self.threads: dict[str, int] = client.nthreads()
        if not self.threads:
            raise RuntimeError("The Dask cluster has no workers. Call client.wait_for_workers(n).")
        self.new_group = itertools.count().__next__
        self.round_trips = self.bytes_moved = 0
        self._futures: list[Future] = []
        self._holders: dict[str, Future] = {}
        self._actors: dict[str, Actor] = {}
        self._queue: list[bytes] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Free the workers' memory now, whatever a traceback still refers to."""
        if self._holders and self.client.status == "running":
            with suppress(OSError):
                self.client.cancel(list(self._holders.values()))
        self._release()

    def own(self, futures: list[Future]) -> list[Future]:
        """Keep these futures until the rows are settled, or the fit ends."""
        self._futures += futures
        return futures

    def gather(self, futures: list[Future]) -> list[Any]:
        """As ``client.gather``, which would wait for ever for a task that needs a lost worker."""
        loop: Any = self.client.loop
        gathering = self.client.gather(futures, asynchronous=True)
        call = asyncio.run_coroutine_threadsafe(gathering, loop.asyncio_loop)
        try:
            return self._await(call)
        except CancelledError as error:
            raise _lost("that held a partition") from error
        finally:
            call.cancel()

    def settle(self, placed: dict[str, list[Source]], n_jobs: int | None) -> None:
        """Hand each worker its blocks."""
        self.threads = {address: self.threads[address] for address in placed}
        for address, sources in placed.items():
            threads = self.threads[address] if n_jobs is None else n_jobs
            self._holders[address] = self.client.submit(
                Holder, sources, threads, workers=[address], actor=True, pure=False
            )
        self.gather(list(self._holders.values()))
        # The actors that gather gives speak through the default client, which may be another.
        with self.client.as_current():
            for address, future in self._holders.items():
                self._actors[address] = Actor(Holder, address, future.key)
        self._release()

    def tell(self, command: Command) -> None:
        """Queue a command with its arguments as they are now."""
        self._queue.append(pickle.dumps(command, pickle.HIGHEST_PROTOCOL))

    def ask(self, *commands: Command) -> list[Any]:
        """Run the queue and these commands in one round trip. Return the commands' answers."""
        for command in commands:
            self.tell(command)
        message, self._queue = self._queue, []
        calls = {address: self._send(address, message) for address in self._actors}
        replies = [self._receive(address, call) for address, call in calls.items()]
        self.round_trips += 1
        self.bytes_moved += len(calls) * sum(map(len, message))
        return [
            _add_up(answers) if command.action == "sum" else _in_order(answers)
            for command, answers in zip(commands, zip(*replies, strict=True), strict=True)
        ]

    def each(self, group: int, function: Callable[..., Any], *args: Any) -> list[Any]:
        return self.ask(Command("each", group, function, args))[0]

    def derive(self, group: int, function: Callable[..., Any], *args: Any) -> int:
        self.tell(Command("derive", group, function, args, result := self.new_group()))
        return result

    def drop(self, group: int) -> None:
        self.tell(Command("drop", group))

    def _send(self, address: str, message: list[bytes]) -> Any:
        try:
            return self._actors[address].execute(message)
        except RuntimeError as error:  # Dask knows already that the actor is gone
            raise _lost(address) from error

    def _receive(self, address: str, call: Any) -> list[Any]:
        try:
            reply = self._await(call)
        except OSError as error:
            raise _lost(address) from error
        self.bytes_moved += len(reply)
        answers = pickle.loads(reply)
        if isinstance(answers, Exception):
            raise answers
        return answers

    def _await(self, call: Any) -> Any:
        while not call.done():
            with suppress(TimeoutError):
                return call.result(PATIENCE)
            self._check_workers()
        return call.result()

    def _check_workers(self) -> None:
        # A restarted worker may have its old address, but its actor's future has then failed.
        for address, future in self._holders.items():
            if future.status != "finished" and address in self._actors:
                raise _lost(address)
        if gone := self.threads.keys() - self.client.nthreads().keys():
            raise _lost(min(gone))

    def _release(self) -> None:
        while self._futures:
            self._futures.pop().release()


def _lost(worker: str) -> RuntimeError:
    return RuntimeError(
        f"The Dask worker {worker} was lost, and its rows with it, so there is no result. Its log "
        "says why; a lack of memory is the usual cause. The estimator is as it was: try again."
    )


def _in_order(answers: Sequence[dict[int, Any]]) -> list[Any]:
    by_index = {index: result for results in answers for index, result in results.items()}
    return [by_index[index] for index in range(len(by_index))]


def _add_up(answers: Sequence[Any]) -> Any:
    packed = [answer for answer in answers if answer is not None]
    total = np.zeros(packed[0][0])
    for _, places, values in packed:
        total.ravel()[places] += values
    return total
