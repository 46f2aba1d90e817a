# An indexed Job whose pods write their reports to one volume. Replace the image, the command and
# the claim. The claim holds the unpacked tarball at warplint/, so the image needs no change.
# Merge with `warplint report /shared/reports/JOB` wherever the volume is mounted.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: your-image
          command: [python3, train.py]
          env:
            - name: JOB_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['job-name']
            - name: LD_PRELOAD
              value: /shared/warplint/lib/libwarplint.so
            - name: WARPLINT_DIR
              value: /shared/reports/$(JOB_NAME)
          resources:
            limits:
              nvidia.com/gpu: 1
          volumeMounts:
            - name: shared
              mountPath: /shared
      volumes:
        - name: shared
          persistentVolumeClaim:
            claimName: your-claim
