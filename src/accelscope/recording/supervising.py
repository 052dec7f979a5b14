"""Attends a launched program until its last process has ended."""

from collections.abc import Callable

from accelscope.recording.following import Follower, Watcher
from accelscope.recording.interim import Interim
from accelscope.recording.launcher import Launch, say
from accelscope.recording.naming import OutputName


def supervise(launch: Launch, output: OutputName, watcher: Watcher | None) -> int:
    """Returns the program's status."""
    follower, interim = Follower(launch, watcher), Interim(launch, output)
    is_following = True

    def follow(step: Callable[[], None]) -> None:
        nonlocal is_following
        try:
            if is_following:
                step()
        except Exception as error:
            # Leaving now would orphan the program. The last pass meets the cause again.
            is_following = False
            say(f"Records are left in the spool until the end: {error}")

    def tick() -> None:
        interim.tick()
        follow(lambda: follower.tick(may_delete=not interim.is_reading))

    status = launch.wait(tick)
    follow(follower.catch_up)
    follower.stop()
    interim.finish()
    return status
