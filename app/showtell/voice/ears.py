"""The speech models' child process. Apart from its users, so that naming it imports nothing."""

from showtell.child import Child


def new_ears() -> Child:
    return Child("showtell.voice.service:Ears", "The speech model")
