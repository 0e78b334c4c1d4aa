"""The TSP planner, and a scripted player for each map."""
