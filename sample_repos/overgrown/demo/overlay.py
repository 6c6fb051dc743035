# SPDX-License-Identifier: CC-BY-NC-4.0
"""Draws a label over an image."""

import gradio


def overlay(image, label):
    return draw_text(image, label)


gradio.Interface(overlay, ["image", "text"], "image").launch(share=True)
