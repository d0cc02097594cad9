"""The multilayer perceptron's learner."""
