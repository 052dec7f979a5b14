def test_activities_are_on_for_the_chosen_steps_alone(recorded):
    trace = recorded(
        """
        import accelscope, gpu
        for step in range(6):
            accelscope.step()
            gpu.launch(f"in step {step}")
        gpu.synchronize()
        """,
        "--steps",
        "2:4",
    )
    assert sorted(trace.kernels()["name"]) == ["in step 2", "in step 3"]
    assert trace.health == {}
