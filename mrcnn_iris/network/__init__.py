"""The Keras layers of Iris R-CNN, their losses and their files. Every module here imports TensorFlow."""
