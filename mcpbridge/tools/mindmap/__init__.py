"""Mind maps that people draw and assistants add to, under Living Mindmap's names."""
