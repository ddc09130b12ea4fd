"""The rules that hold for every operator."""
