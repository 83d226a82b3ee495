title: A study of the phantom. Its fundus images are drawn by a program, so it says nothing about patients.
params:
  runs: 3
  crop: {method: segment}
  stats: {positive: large_cup}
