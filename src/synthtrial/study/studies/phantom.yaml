title: A study of the phantom, whose fundus images are drawn by a program. It shows the pipeline and says nothing about patients.
params:
  runs: 3
  crop: {method: segment}
