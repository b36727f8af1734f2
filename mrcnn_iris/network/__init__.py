"""The Keras layers of Iris R-CNN, their losses and their files. Importing a module here imports TensorFlow."""
