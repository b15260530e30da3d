"""The figures' colors. They differ in lightness as well as hue, so they also read in grayscale."""

INK, GRAY, PALE = "#1c2430", "#8a93a0", "#e4e7eb"
BLUE, LIGHT_BLUE, ORANGE, RED = "#1f5fa8", "#bcd6f0", "#f0a23b", "#a8271f"
