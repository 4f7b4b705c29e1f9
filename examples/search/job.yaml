# Splits one search among 20 pods. docs/reference/shards.md says how to run it and merge the results.
apiVersion: batch/v1
kind: Job
metadata:
  name: isrsim-search
spec:
  completionMode: Indexed
  completions: 20 # the same as the number after the slash in --shard
  parallelism: 20
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: Ignore # a pod that is evicted runs again, and uses up no retry
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      - action: FailIndex # a finding or a mistake in the flags would only repeat
        onExitCodes:
          operator: In
          values: [1, 2]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: explore
          image: isrsim:local # build it from the Dockerfile, and put its name here
          command: [/isrsim, explore]
          args:
            - --faults=all
            - --skip-known
            - --runs=2000000
            - --seed=1
            - --shard=$(JOB_COMPLETION_INDEX)/20
            - --json
          resources:
            requests:
              cpu: "2"
              memory: 1Gi
            limits: # the search starts a worker for each core that it may use
              cpu: "2"
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
