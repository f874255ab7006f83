# Services on your own instances: an Auto Scaling group as a capacity provider,
# a service on bridge networking, and an agent on every instance.
# One apply makes all of it, in order. The group and target group are made elsewhere.
capacityProviders:
  - name: media-pool
    autoScalingGroupProvider:
      autoScalingGroupArn: arn:aws:autoscaling:eu-west-1:111122223333:autoScalingGroup:0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f:autoScalingGroupName/media
      managedScaling: {status: ENABLED, targetCapacity: 90}

clusters:
  - clusterName: media
    capacityProviders: [media-pool]
    defaultCapacityProviderStrategy:
      - {capacityProvider: media-pool, weight: 1}

taskDefinitions:
  - family: thumbnails
    requiresCompatibilities: [EC2]
    networkMode: bridge
    containerDefinitions:
      - name: app
        image: registry.example.com/media/thumbnails:2.1.0
        cpu: 512
        memoryReservation: 512
        memory: 1024
        portMappings:
          - containerPort: 8080 # ECS picks the host port

  - family: node-agent
    requiresCompatibilities: [EC2]
    networkMode: host
    volumes:
      - {name: logs, host: {sourcePath: /var/log}}
    containerDefinitions:
      - name: agent
        image: registry.example.com/platform/node-agent:0.9.3
        memory: 128
        mountPoints:
          - {sourceVolume: logs, containerPath: /host/logs, readOnly: true}

services:
  - serviceName: thumbnails
    cluster: media
    taskDefinition: thumbnails
    desiredCount: 4
    capacityProviderStrategy:
      - {capacityProvider: media-pool, base: 2, weight: 1}
    placementStrategy:
      - {type: spread, field: "attribute:ecs.availability-zone"}
      - {type: binpack, field: memory}
    loadBalancers:
      - targetGroupArn: arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/thumbnails/0123456789abcdef
        containerName: app
        containerPort: 8080
    deploymentConfiguration:
      minimumHealthyPercent: 50
      deploymentCircuitBreaker: {enable: true, rollback: true}
    autoScaling:
      minCapacity: 2
      maxCapacity: 20
      policies:
        # A CloudWatch alarm of yours triggers this; Pinion reports the policy's ARN.
        - policyName: backlog
          policyType: StepScaling
          stepScalingPolicyConfiguration:
            adjustmentType: ChangeInCapacity
            cooldown: 120
            stepAdjustments:
              - {metricIntervalLowerBound: 0, metricIntervalUpperBound: 1000, scalingAdjustment: 1}
              - {metricIntervalLowerBound: 1000, scalingAdjustment: 4}

  - serviceName: node-agent
    cluster: media
    taskDefinition: node-agent
    launchType: EC2
    schedulingStrategy: DAEMON
