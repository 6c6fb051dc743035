# SPDX-License-Identifier: CC-BY-NC-4.0
"""Draws a label over an image."""


def overlay(image, label):
    return draw_text(image, label)
