"""Work on finished reviews: notes, comparisons, diffs, baselines and batches."""
