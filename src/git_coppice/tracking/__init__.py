"""The Markdown table of worktrees that people also edit."""
