package suspects

var ofROCm = []Suspect{
	setting("AMD_SERIALIZE_KERNEL=3", Suspect{hip: true},
		"Makes HIP wait before and after each kernel. "+
			"If that helps, look for a missing synchronisation between streams, or with the host."),
	setting("AMD_SERIALIZE_COPY=3", Suspect{hip: true},
		"Makes HIP wait before and after each copy. If that helps, something uses memory before its copy has ended."),
	setting("HSA_ENABLE_SDMA=0", Suspect{hip: true},
		"Has kernels do the copying in place of the GPU's copy engines. If that helps, suspect those or their driver."),
	setting("GPU_MAX_HW_QUEUES=1", Suspect{hip: true},
		"Sends all streams through one hardware queue. "+
			"If that helps, the program depends on the order in which work from different streams starts."),
	setting("HIP_ENABLE_DEFERRED_LOADING=0", Suspect{hip: true},
		"Loads every kernel at start-up. If that helps, the cause lies in loading a kernel at its first launch."),
	hipccFlag("-O0",
		"Builds without optimisation. If that helps, suspect a race, undefined behaviour or a fault in the optimiser."),
	hipccFlag("-ffp-contract=off",
		"Keeps the compiler from fusing a multiply with an add. "+
			"If that helps, the difference is one of floating-point rounding."),
	{
		Name: "HIP log", Meaning: "The errors and warnings of HIP's runtime.", Gathers: true, hip: true,
		env: map[string]string{"AMD_LOG_LEVEL": "2"},
	},
}

func hipccFlag(flag, meaning string) Suspect {
	return Suspect{Name: "hipcc " + flag, Meaning: meaning, flag: flag, hip: true}
}
