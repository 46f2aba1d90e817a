import framework
import warplint

for _ in range(60):
    with warplint.region("load"):
        framework.compute(0.002)
    with warplint.region("forward"):
        framework.launch(micros=4000)
        framework.item()  # the fault
