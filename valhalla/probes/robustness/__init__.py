"""Rules of the robustness dimension."""
