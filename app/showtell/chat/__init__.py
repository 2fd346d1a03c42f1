"""Conversations, and the tasks that every front shares."""
