"""Attends a launched program until its last process has ended."""

from accelscope.recording.following import Follower, Watcher
from accelscope.recording.interim import Interim
from accelscope.recording.launcher import Launch, say
from accelscope.recording.naming import OutputName
from accelscope.trace.errors import AccelscopeError


def supervise(launch: Launch, output: OutputName, watcher: Watcher | None) -> int:
    """Returns the program's status."""
    follower, interim = Follower(launch, watcher), Interim(launch, output)
    is_following = True

    def tick() -> None:
        nonlocal is_following
        interim.tick()
        try:
            if is_following:
                follower.tick(may_delete=not interim.is_reading)
        except (AccelscopeError, OSError) as error:
            # Leaving now would orphan the program. The last pass meets the cause again.
            is_following = False
            say(f"Records are left in the spool until the end: {error}")

    status = launch.wait(tick)
    if is_following:
        follower.stop()
    interim.finish()
    return status
