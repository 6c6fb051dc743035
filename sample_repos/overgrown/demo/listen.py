"""Reads a recording of a bird."""

import torchaudio

waveform, rate = torchaudio.load("call.wav")
