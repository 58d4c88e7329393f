looplift_add_run_test(fuzz/nests fuzz --count=48 --sanitize)
looplift_add_run_test(fuzz/missing-transition mutate transitions)
looplift_add_run_test(fuzz/missing-dependence mutate dependences)
looplift_add_run_test(fuzz/products products --count=54)
