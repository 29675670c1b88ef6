"""What tt-train's example programs share: YAML configurations, data, and a training loop."""
