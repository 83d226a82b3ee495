title: A study of the phantom. Its fundus images are drawn by a program, so it says nothing about patients.
params:
  runs: 3
  crop: {method: segment}
  gen:
    generators:
      projected: {steps: 500}
  stats: {positive: large_cup}
