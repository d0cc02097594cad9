"""The perceptron's learner."""
