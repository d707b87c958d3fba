"""Cuts a scenario down to the steps, words and lines that its difference needs."""

from actions import Compile, script
from twins import Twins


class Shrinker:
    def __init__(self, twins, steps, difference, plays):
        self.twins, self.plays = twins, plays
        self.steps, self.difference = steps[: difference.step + 1], difference

    def attempt(self, steps):
        """Keeps the steps if they still show the same kind of difference."""
        if self.plays == 0 or steps == self.steps:
            return False
        self.plays -= 1
        found = self.twins.play(steps)
        if not found or found.kind != self.difference.kind:
            return False
        self.steps, self.difference = steps[: found.step + 1], found
        return True

    def drop_commands(self):
        """Most differences need one earlier command at most."""
        commands = [n for n, step in enumerate(self.steps[:-1]) if isinstance(step, Compile)]
        for kept in [None, *commands]:
            steps = [s for n, s in enumerate(self.steps) if n == kept or n not in commands]
            if self.attempt(steps):
                return

    def drop_steps(self, size):
        start = len(self.steps) - 1 - size
        while start >= 0:
            self.attempt(self.steps[:start] + self.steps[start + size :])
            start = min(start, len(self.steps) - 1) - size

    def drop_parts(self):
        parts = (part for step in reversed(self.steps) for part in step.simpler())
        for without, part in dict.fromkeys(parts):
            self.attempt([without(step, part) for step in self.steps])


def reproduction(world, steps, difference, plays):
    """The difference and a script that shows it, shortened in at most `plays` tries."""
    twins = Twins(world)
    shrinker = Shrinker(twins, steps, difference, plays)
    shrinker.drop_commands()
    shrinker.drop_steps(4)
    shrinker.drop_parts()
    shrinker.drop_steps(1)
    return f"{shrinker.difference}\n{script(shrinker.steps)}"
