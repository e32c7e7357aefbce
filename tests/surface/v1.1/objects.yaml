apiVersion: v1
items:
- apiVersion: tenon.dev/v1
  kind: Commitment
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: compute
    resourceVersion: "564"
    uid: 6c0df1a4-3d1c-4dbe-8ca0-52a9cc9c75f4
  spec:
    discountPercent: 28
    dollarsPerHour: 0.02
    familyDiscountPercents:
      fargate: 20
      m5: 25
    type: ComputeSavingsPlan
  status:
    message: ""
    usedPercent: 100
- apiVersion: tenon.dev/v1
  kind: Commitment
  metadata:
    creationTimestamp: "2026-12-31T17:22:24Z"
    generation: 1
    name: ended
    resourceVersion: "946"
    uid: 7b574ada-c7f6-452d-9caa-ac77b3ff03dd
  spec:
    count: 1
    dollarsPerHour: 0.06
    instanceType: m5.large
    type: ReservedInstance
    until: "2026-01-01T00:00:00Z"
  status:
    message: it has ended
    usedPercent: 0
- apiVersion: tenon.dev/v1
  kind: Commitment
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: family
    resourceVersion: "563"
    uid: 1c883bdc-edac-4cf1-9bb3-61a9e2340605
  spec:
    discountPercent: 37
    dollarsPerHour: 0.02
    family: m5
    type: InstanceSavingsPlan
  status:
    message: ""
    usedPercent: 100
- apiVersion: tenon.dev/v1
  kind: Commitment
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: reserved
    resourceVersion: "381"
    uid: 50ddf117-22ee-4cd2-91c3-485670389f47
  spec:
    count: 1
    dollarsPerHour: 0.06
    instanceType: m5.large
    type: ReservedInstance
    until: "2030-01-01T00:00:00Z"
    zone: us-east-1a
  status:
    message: ""
    usedPercent: 100
- apiVersion: tenon.dev/v1
  kind: Decision
  metadata:
    annotations:
      tenon.dev/operator-namespace: tenon
    creationTimestamp: "2026-12-31T17:17:20Z"
    generation: 50
    name: last
    resourceVersion: "1030"
    uid: 30dd2c94-016e-4ebe-8c47-69ec8d7cc59e
  spec:
    data: H4sIAAAAAAAE/9VWTW/bOBD9KwRPu4CcpSRbtgX0sMUeesyhpxjBghJHMRGKdEnKiWv4v++j/LFOm+xnD21OETnz3rzhfHjPZeQ1L0RRTfJiUuYf83ldlHVe3VTFdDabzWfTO55xT1tNT6R+/2fmGyMtr/fcyMG2awq8Xt1nHKct9WRj+t7zjVOgVtTJwcRf1iSVd66vw0Z6mgiQWqcIFnoiujktu2nVyanoWhLED4AbbAC2GoxsDOwSg9LBD5uonU0UsFmTAclqzy9Yi6qaNbOiWBRttaykbEHkSQaHgPlvXneRFI6aHZg/kuxvndHtjqlTmJ0n+kw1i2vyxHRg0jJtW60gC26DjdrAEwmdT0Q+EcWY0KIuZjd5XhZ5hZzewfCl+CdqJrOm6RbTWdUtJs/FYrEeNXrqhkDq1qkk6MucfeH2af7ceGBftIqv8oZHGPUgxFsjY+d8fxIYvZYGzpdcPBJtAnPWQLyM8uazs8TevWOu68hr+3A8+Enhjq1lYNaxR9qxZPYzcEKUu/CeWon4wYZ8sc1InZI2ospB6YhkH7K/0fVkUYaAvOiaNyVVy1Z1ZVlQsSxLXB7BwfTj6Hoenzn769r8DnWhr8a3O5dkapC3E99pq7R9gMGTG4xifizp1EAoGUUBBcVK5gdrtX1AjahQo5D+R+2l2dC6EG/Jf3CDT3OoIVQ6ZoS4qfIq4xJNjvPx65DxRhvzqvF0XixTS155nI/g1rq+1/HPeWZlDwqMykB+i7rOuHLGSB8u2OJGgB0NoXDUYmK8P8WVC1xl/Orm12OI40VqkBN4J3ttdij3V6CLFwD/GhpyNkOkb4h9jyTJtnUYiiiV1OTOjP+o4zBNL5N6GmdldrUrRNo3vdvKZI2P9JhnOXgzUYmrvzzj6f6Ur6+vEYOX7eMVFzyMPO8lwHt6k0vA9gW6yA8AjNgLCHrPr4RgoONomnGApYUH4OT5n+POeJBbdET4MK4w1MchUYORvEd11XsEMli5lfpqAbpexzRTa9B7+jTo0XS14nry2uI777t7tLTy2H2Q8KaxjgGrDnPdtjRO/HBcv6RYL7WNZCVuMhYcS6YpIawfQmSG5JZYs2PYisvTzwz8xhCiFuKOJ26scorRJFmr+8Mfzs+eFpUIAAA=
    decidedAt: "2026-12-31T17:23:16.624555754Z"
    validUntil: "2026-12-31T17:23:47.127626364Z"
- apiVersion: tenon.dev/v1
  kind: Decision
  metadata:
    annotations:
      tenon.dev/operator-namespace: tenon
    creationTimestamp: "2026-12-31T17:17:20Z"
    generation: 48
    name: overview
    resourceVersion: "1031"
    uid: 0facd2df-73ac-4a0c-b300-2b1606767136
  spec:
    data: H4sIAAAAAAAE/91a7Y7bNhZ9FUJYYBPAVkhKFCkt+qPbbLcFgiBoAyyQYoFSIjUWIkuuJI/jBHn3PZRkWfZMJuOZdJs2CBKb+uC9536de+kPnu68xOOUR0vGlwF7zWTCg4RFfsQVF0IK/sZbePXGNrqrG9zb2aqusJQWZfnKNj/UW6xSP5Q8VqGIFl5Wt93sQsSwVhirSy+5fTueCObHIZOMcRG47c5eISKJd2yrTakza7yEflx4hSntvzfb1kuqbVkuvE1Tp6Vd4/svH7zdqlfrVV2XpLXNtW1K27akaElVd6Sx2uwT8r1urnRnSWWtaUm3siQr660hetcSXZl+ZWfTVV2/9aFvY9fW7AHAd3XT2Kzrr2/cDnVDiq7F07pt3Z1viwpCeu4anqv02uKpoxjex8WHg4SvrV6/qssi2xNjc70tu2f9v3uy0i3JdVFak/RvL6q201VmW+IEGi+RHHs/t5uy3q9t1T2DuKSoDq9KyFtrNwl5XlwXbVFXJN2T97apSZ2TH6vuCXsK8Sa1fu2cYcmm7qUp66v21wmGYfHvLYEM3Rb/6T3ZrfZHZQcbDKq6zx//u/B2uuiK6spLfsGXqjZ2sM1wk1csZRrYKM5MHgTc8jgIIM0GeAIsM2CBhWJU+/V+41BcC7/UzZXFlfd15Va27dLqtlsyjbVMb3RWdPvx7rpaGruGLXHJSe7uf2H1tZNq4RnbAV/s9mPnPCO1WCam0UVl4QRwAFsZfHry3Ja2s+ap0zaD7+DztzeDhqmEMT8KAhkGIpbOi3M4ZmVbqE19KeCitcFnhg9NkdlZiCD8Fl4HV8DlXzxjcw1H8IDaqi6Nixrs2iLoEu95U+TYH/qkzhVvc5/G2vc2IfDnxjq9dEWKKkMAVh0e21ZdgUB0ES+XlC0p7yOeJzx0Im9q7FdB7o/OSSdTqSgSqeDICFkUR1pneNPvb6ofLLSf2Qmb3oG/TAT3o5hTqWIVO2X+XPgLn7GAs0gI4YTvLXHwBRfYS5GmucuwuVq+40qtvFMb0VzaOA+jXIc0zyx1MfL72+gnl0thmCmY8DmDu8JJbw8SGvhCcqmimCqn55cyUu+0SKyTz2YyUJYFgTVay5xGApKNeDQ6e4tvXzy3XAgGKi3zVSSFiJhg52BQ5Ik+YbgPZwmDIokc8sWUJnoE8M0p6RLJB2/EwowJZeGNWTi4WaRpRGd/8HokDF3OcpQQcn4L7mjqEvWyc/lpg2rlkuvPtUbxuwK2a+Q9jTydeK9dYdWVbvZkvW07V0L2ZGV12a32pE9HBPlvoh8qYYjk+I2PlyD7vRzqBjCo7G78wlH+D5ne7Z5ttl4S+bhnbdd1s/cSHrCYBjRS4DFYPqjtbqmuC1NoP6vXz67cc9QtItiAmJK+Yxa6LOtMdxp04n5v/+wbG/vb1rYdtvjg9cKG/lQOgn7PslgXs+uMQqx5eI8eOyoC8LO67WbWcQ5RGIB6tjbZqEJOh9X1UB8nvbjT/oCalAFllHPZrx72cnfcARqPewVuA61/zSde/mnMxhfOMIO5J3zmoLQTs4OvjOLC2ufQLMAVz5BZeJ8GBrudKoOF5mhAfJsJg3A7xOEt4Ta4VQjcT60VPSDaVrY0c+N+xNb2GqQPXgXG2/NdTvkURzLhKOrCZ0pwylRPqxGbKO/eKxR55IKBl47J4fYKs/CQytuBeRRts910RV2NZXk9RbgLS1IsVXRGEsiTka48dTzEKXCM9zPyId44cnohnXEpYqebCrzNS3JdttaRlk8jIWUoIzGUnREKJ7pzngGLW3TAxb8SBIGkVLHwDdR6EAIT/Txa3+V3F3xDdk8t2qtN6fq0BUELg6wG+gnyXWW272nabGXNtgSxXuui6mylcWVB2rrvclzEDC8qwdOtcwo4dTz2pjxIKMXfN5danqlIBTSKZ3offQ1YnBbKsQXD+mT6oUf7XhcQHOtH7ef6fenWbPLtrtne5dqhH6tAgOHIuWHvpeCk4ItaG7TWC++oWrotyq6okgbWal0El8W1dTZtV5qLKMnCXEudpimXeSoCqZiKac6jIA/RJeQqCoUMM8Ytp2nIZJznOoilFjrOuQykJE+ubOXGCsgphPXt1aTx56I59GWMLeOQ9mT5E74s05sd5qTxc9fp/ROl/u2Z3qcOfVUjjdnSgtA+XZB026FDNocO+zxr7iohhYNqZUvjnPdohOmRvLH2Uw3aiV/fYXWmEs78OGI04iG7NLf3UsKLJyhe1sb+ZPNte4bEq1J3ed2sB+8nXVPoEuHtboRDdC2mKcYi89/AeZg8tKSuyj0x4FK+69bJN99g9JDbBgl7WHjirvVpoaoxrNgTd9tTn6AjR8rYt30KQScLzPupBAY4/Sv11hQwyIVw8VgIoQamPXrMqYbAZMwEvar4OkH0rdsRC8fw2NVb2LjpYXPddg9GCwVJQJpt5aoSxDbt47DAlvcKCngEA9/ilDFK47lHOOPiLaNit49dJjV/rIoORi7en3mCe8lthna+jofNvp9Euex9YpO7wthJzHzJmWRsnpgfxE6cfI/x4Bvc5XFW838HD2YAiykVxUHEZnXsPnD9Jt+lDXwAlhrI3GPhouezhq8ULsp4xGk0h+skpQGTMS4eFfD8Dwp45kcCAcRZPK+CXyqnHWatfWiz/3Mug2ohlXHI76Tr8q4C/0Jvq2xVYAK9mLGa/kzADBMRUva3WGTtyqJYLU0/LSaT5kVFjvNlojvyN+qDj1IMxjGG3zaLHhukvam672w6H9T1pfbClCgkZShT6iTKy3klvsNtX/zhPG5BdkW36itiX90PbDELtUxzgemkoFLwPBI6Ty0XWmkbhTQUmrLAsjTOpVKUGRVRzeOAxxEPYsUvAREzxjgKWBhGtB/Ej8X+ZW3sEbpiSc+zGC5OKfIzlfDGs4+rhJAYzDGKVMz787aHSPw1+HtfaS4yFfWDUEQhY9GctBx5M2wypugxaJ/lPYHG+mSrF1+r0yuO6bOyNFMZlzTN40DFUUitsTIWAeVMWxkxbYzWVESKGxqrIDMmZjy3loX3R9LNTH0RMiFDesJwX8LpXc4DXqc4YmEC8KdxlDtPlK4Nyh42t70fY4XIwmewPlVhfCkDzOOwezdX4V/XRdadsdZxjeRNve7pOShswHkkIx1ZboJYaG3R3g1Tjft3oAyihz7jIuIR53O/dWhDqhHpz8yTPpNiVHQ+TytadF/6QWQbEnNfBooJ9MxHiRPvXOIb+ECdyU/GeR6W1rZtj/P9u+c/7kDCnR1vbOZ3do3pUGf9te20qw84z01t2fZNYLbS1RUmQy0OLNFXosEstavhF4WBU5OHFCVmPg25TM1imHWeUQcXEb2msENqQSxgjXV9DYGnQecCLCKzrvg1UADmquF5OHk3A+FYvg/fVev4PfWJe5l7mFjnuC3pCdbgqaz3VfS+lSGtvgY9Ae2g+HOgHZfiATgCGt1VWG74GkzcWN32o9+vobD08X6h3lEscQCEeeeM/zs/eGw6hPn3tiNdTTCkaLrBljXGFE1vuJbsdNH1zLDoLhGZC58HXAUxo+e2+q7UxRo2qYZB9cGdmt+6XZDuWlyZrPWZrHIjvh9DXHDIEPhxqJSgj5L5T+lhPPCRoVFy1UkJ+ItQFyllKGObhiowIdeCiTw1ymLcm2uaByLPKQsCo61RglkVx0znmeI6NIIbG5qLHJ/7Qay4ZPJOvp7Jmyf693X7G88+0u2ZD45GGQv5SetdG4TiaZA+29l03hL2mQx3TZK/rF1Swsp6qqmuYh5ayoQcPYqMgT9y4L5oVnWHutDubGP7n4o5xdquKEtSghajSv2D9K9rdPbW/ZSMmBoVxT3V1aUbv/flinTuNIZYc2WTl/XP2XBIA6EmLnfXOBp5gPlKUSokZ/O+ddRsRKRY3jADdpiAuCMLOOEf1K1TRmfdOg6k2o1GaT78fOAiL8VMQinFVSjvM1HKrT3Jyy9gjTN+mm6HE5ZNU2QwlLNceXbGYhgmfllETW51IGSuQyGESZnKmc7SKOdKyZDlNmdRbLjhTKqMBlKGKWOxDR96xsJ6i4YyjuJYnoxg7jNvvI+LY+D/sjb2VV2XTm84gdn/g2T4v7MgURZMqiFww+wt6VaYvBRggxUeGH5mSey7ou0cvqf+iUPxTW1a9/uGn6x2P9cMFt7PnW464OsldOG9ts26qPT0/T+o1cM1nOzX66LrYKSEfvwf13Z4bhorAAA=
    decidedAt: "2026-12-31T17:23:16.628255752Z"
    validUntil: "2026-12-31T17:23:47.132908202Z"
- apiVersion: tenon.dev/v1
  kind: DisruptionPause
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: sale
    resourceVersion: "282"
    uid: b93d6420-b764-4116-9230-1f28e0c0fcda
  spec:
    until: "2026-01-01T00:00:00Z"
- apiVersion: tenon.dev/v1
  kind: EC2NodeClass
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: default
    resourceVersion: "936"
    uid: ae60cf1b-1397-462d-b148-55dd28e95699
  spec:
    amiSelectorTerms:
    - alias: al2023@latest
      minAge: 168h
    gpuSharing:
      mig:
        partitions: 2
      timeSlicing:
        replicas: 4
    kubelet:
      maxPods: 19
    rates:
      gibPerMonth:
        gp3: 0.09
      iopsPerMonth:
        gp3: 0.006
      publicIPv4PerHour: 0.005
      throughputPerMonth: 0.05
    reservedENIs: 1
    role: node
    securityGroupSelectorTerms:
    - tags:
        cluster: shop
    subnetSelectorTerms:
    - tags:
        cluster: shop
    tags:
      team: shop
    vmMemoryOverheadPercent: 0.07
  status:
    amis:
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-standard-1
      variant: standard
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-nvidia-1
      variant: nvidia
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-neuron-1
      variant: neuron
    - architecture: arm64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-arm64-standard-1
      variant: standard
    - architecture: arm64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-arm64-nvidia-1
      variant: nvidia
    cluster:
      certificateAuthority: 8AyZBOsk8SrXrEpxxyMb91iKgjnqlJlo4lM6XBn4WGxbAlUzIGewoKLlW4Sx7r6S6fluBGLuXAb6eKyg9Lm0s59fDYGm4weO2yh4xPtKOYamo3OHvtCXmPxA1xWb2MjHKafY54R0EZo8BsbwiMEabLiF2t4eFcM8dRJgTsIcyxauHajoiKBkP1KrYaoOnWDyUGauxxbs6ZyyKQf0mdPF7B1291i79XTOMg5RhXJB34uGO0JMlGZeH897QBgnqmBYwbWIeG44HJEQdWQFjpci0Vd3SYluxDcBOuK6VxgfjKm7qZfvLEdvB26Y7InygwTXk1RnM3TOFqD5o8g0mta8OL1fLDu5ZEJTbYFYmE7Z4JiOD6BIYhOzH9uxeUBbLtX5jgRQ1h27qqj4THSOcCQKCubtc8MX8X1FoR2T5p8hTB5OvQyt2DgJdnutdHQ6e4CaQltwJ8D2eWAWxuU57SBKx3D46Rraln21ns75X4p6Hbd3oZkxcfYvjXWq2u7eGxZekdfeuxish2qug2DiGfsUcUkO6LF6IHMUrSAkPay1X336LUzZHmT5QLcEtaezhgNlEwqjxDSjVFbu8F9Cvb3kCIAPEP13Ubb0gmWaYMS2wOp0M4AiWYdhy0qoPL0KjDfRB4xsaOwLCgiRDs4AvNvzYh5DdAl25KxotfTEu2IsQLTT8hjXK8CTKb26oYPO7vf6HHawGydKYavq6og2pYe2GFl1VbxCVWsAQSjJ9P0cgB2p3E74X0rE8C4BlloYMdRqkZxr9c3w3xSGKnWv4Q1q08Pwn4MZI0OxudIDfdQCq6hNfAKjSXaPHAF0yA5LbViUuV2bzAKWHKzpqJrsPDQdKbwFjmZfnEflUi4wU1XcSUeFjrVVUPlbZ6UFr1ziKmFduMpRrxTfd6EFVWcfzkUyLbVNRrxuVOc6vAOa2ZbN1UeOFOgEtH3ZHvmVvVkdcOO78tRMnNqShA85K3wWXqv53SNb6hi6mp0ArScKLtyU9PWQg9OJ6doraVgwrXW7KhcCdk7DtSqEvCcc2L9IV2AZTsfq0yWsVfRCvlu25IhJzMXp9BbSzeceGB6aQScerhaA24oAq6vUQL0U79e66yIIipOXhH5sJG8X3VpJnpERF0Tb8FuvOhNThXqjQfG3LnmxLv0y4sMFSFUuZ9WxQzZ7LAT0Pnbz3f04MdghIb7t0ZMMyq9uOYKlUG88I1LHKfaGxR4ZZ4CmNm810C01ISRZwrbAHzS9OKX8f7v9B4EV7lX1vhieQGQGs3gyX4T9GfMgXc2yZczeVmohWOYfSWtiQNTjiUtq3ECyxClqjNmzxMrZDAVFfpoAmiEU17erBO77bv0bFZfZh2Ayo08v6UaNiA7EEYVkY8CLX8cAXCIJQBnqYGvisiXRL2BY
      endpoint: https://1dUUvV6j7etOT2v1vNum.Dhn.us-east-1.eks.amazonaws.com/
      serviceCIDR: 172.20.0.0/16
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:21.564705913Z"
      message: ""
      observedGeneration: 1
      reason: ClusterFound
      status: "True"
      type: ClusterFound
    - lastTransitionTime: "2026-12-31T17:17:21.564709499Z"
      message: ""
      observedGeneration: 1
      reason: ValidationSucceeded
      status: "True"
      type: ValidationSucceeded
    - lastTransitionTime: "2026-12-31T17:17:21.564709979Z"
      message: ""
      observedGeneration: 1
      reason: SubnetsReady
      status: "True"
      type: SubnetsReady
    - lastTransitionTime: "2026-12-31T17:17:21.5647105Z"
      message: ""
      observedGeneration: 1
      reason: SecurityGroupsReady
      status: "True"
      type: SecurityGroupsReady
    - lastTransitionTime: "2026-12-31T17:17:21.564711361Z"
      message: ""
      observedGeneration: 1
      reason: CapacityReservationsReady
      status: "True"
      type: CapacityReservationsReady
    - lastTransitionTime: "2026-12-31T17:17:21.564712032Z"
      message: ""
      observedGeneration: 1
      reason: AMIsReady
      status: "True"
      type: AMIsReady
    - lastTransitionTime: "2026-12-31T17:17:21.564712693Z"
      message: ""
      observedGeneration: 1
      reason: InstanceProfileReady
      status: "True"
      type: InstanceProfileReady
    - lastTransitionTime: "2026-12-31T17:17:21.564713264Z"
      message: ""
      observedGeneration: 1
      reason: LaunchPermitted
      status: "True"
      type: LaunchPermitted
    - lastTransitionTime: "2026-12-31T17:17:21.564713615Z"
      message: ""
      observedGeneration: 1
      reason: Ready
      status: "True"
      type: Ready
    instanceProfile: tenon-29471367b1b11ac5428b4d358e85896e
    securityGroups:
    - id: sg-e2a28c43ee6e49f75
      name: nodes
    shiftedZones:
    - us-east-1b
    subnets:
    - id: subnet-0287ce28880e969b4
      zone: us-east-1b
      zoneID: use1-az1
    - id: subnet-6d8893820e9aa62fa
      zone: us-east-1a
      zoneID: use1-az6
    - id: subnet-bf18674a8f9f129c3
      zone: us-east-1a
      zoneID: use1-az6
- apiVersion: tenon.dev/v1
  kind: EC2NodeClass
  metadata:
    creationTimestamp: "2026-12-31T17:23:15Z"
    generation: 1
    name: near
    resourceVersion: "1029"
    uid: faa86a07-113f-4423-ad8f-a64a80b3727e
  spec:
    amiSelectorTerms:
    - alias: al2023@latest
      minAge: 168h
    placementGroupSelector:
      name: near
    role: node
    securityGroupSelectorTerms:
    - tags:
        cluster: shop
    subnetSelectorTerms:
    - tags:
        cluster: shop
  status:
    amis:
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-standard-1
      variant: standard
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-nvidia-1
      variant: nvidia
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-neuron-1
      variant: neuron
    - architecture: arm64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-arm64-standard-1
      variant: standard
    - architecture: arm64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-arm64-nvidia-1
      variant: nvidia
    cluster:
      certificateAuthority: 8AyZBOsk8SrXrEpxxyMb91iKgjnqlJlo4lM6XBn4WGxbAlUzIGewoKLlW4Sx7r6S6fluBGLuXAb6eKyg9Lm0s59fDYGm4weO2yh4xPtKOYamo3OHvtCXmPxA1xWb2MjHKafY54R0EZo8BsbwiMEabLiF2t4eFcM8dRJgTsIcyxauHajoiKBkP1KrYaoOnWDyUGauxxbs6ZyyKQf0mdPF7B1291i79XTOMg5RhXJB34uGO0JMlGZeH897QBgnqmBYwbWIeG44HJEQdWQFjpci0Vd3SYluxDcBOuK6VxgfjKm7qZfvLEdvB26Y7InygwTXk1RnM3TOFqD5o8g0mta8OL1fLDu5ZEJTbYFYmE7Z4JiOD6BIYhOzH9uxeUBbLtX5jgRQ1h27qqj4THSOcCQKCubtc8MX8X1FoR2T5p8hTB5OvQyt2DgJdnutdHQ6e4CaQltwJ8D2eWAWxuU57SBKx3D46Rraln21ns75X4p6Hbd3oZkxcfYvjXWq2u7eGxZekdfeuxish2qug2DiGfsUcUkO6LF6IHMUrSAkPay1X336LUzZHmT5QLcEtaezhgNlEwqjxDSjVFbu8F9Cvb3kCIAPEP13Ubb0gmWaYMS2wOp0M4AiWYdhy0qoPL0KjDfRB4xsaOwLCgiRDs4AvNvzYh5DdAl25KxotfTEu2IsQLTT8hjXK8CTKb26oYPO7vf6HHawGydKYavq6og2pYe2GFl1VbxCVWsAQSjJ9P0cgB2p3E74X0rE8C4BlloYMdRqkZxr9c3w3xSGKnWv4Q1q08Pwn4MZI0OxudIDfdQCq6hNfAKjSXaPHAF0yA5LbViUuV2bzAKWHKzpqJrsPDQdKbwFjmZfnEflUi4wU1XcSUeFjrVVUPlbZ6UFr1ziKmFduMpRrxTfd6EFVWcfzkUyLbVNRrxuVOc6vAOa2ZbN1UeOFOgEtH3ZHvmVvVkdcOO78tRMnNqShA85K3wWXqv53SNb6hi6mp0ArScKLtyU9PWQg9OJ6doraVgwrXW7KhcCdk7DtSqEvCcc2L9IV2AZTsfq0yWsVfRCvlu25IhJzMXp9BbSzeceGB6aQScerhaA24oAq6vUQL0U79e66yIIipOXhH5sJG8X3VpJnpERF0Tb8FuvOhNThXqjQfG3LnmxLv0y4sMFSFUuZ9WxQzZ7LAT0Pnbz3f04MdghIb7t0ZMMyq9uOYKlUG88I1LHKfaGxR4ZZ4CmNm810C01ISRZwrbAHzS9OKX8f7v9B4EV7lX1vhieQGQGs3gyX4T9GfMgXc2yZczeVmohWOYfSWtiQNTjiUtq3ECyxClqjNmzxMrZDAVFfpoAmiEU17erBO77bv0bFZfZh2Ayo08v6UaNiA7EEYVkY8CLX8cAXCIJQBnqYGvisiXRL2BY
      endpoint: https://1dUUvV6j7etOT2v1vNum.Dhn.us-east-1.eks.amazonaws.com/
      serviceCIDR: 172.20.0.0/16
    conditions:
    - lastTransitionTime: "2026-12-31T17:23:16.135200146Z"
      message: ""
      observedGeneration: 1
      reason: ClusterFound
      status: "True"
      type: ClusterFound
    - lastTransitionTime: "2026-12-31T17:23:16.135208098Z"
      message: ""
      observedGeneration: 1
      reason: ValidationSucceeded
      status: "True"
      type: ValidationSucceeded
    - lastTransitionTime: "2026-12-31T17:23:16.135209119Z"
      message: ""
      observedGeneration: 1
      reason: SubnetsReady
      status: "True"
      type: SubnetsReady
    - lastTransitionTime: "2026-12-31T17:23:16.13520981Z"
      message: ""
      observedGeneration: 1
      reason: SecurityGroupsReady
      status: "True"
      type: SecurityGroupsReady
    - lastTransitionTime: "2026-12-31T17:23:16.135210732Z"
      message: ""
      observedGeneration: 1
      reason: PlacementGroupReady
      status: "True"
      type: PlacementGroupReady
    - lastTransitionTime: "2026-12-31T17:23:16.135211623Z"
      message: ""
      observedGeneration: 1
      reason: CapacityReservationsReady
      status: "True"
      type: CapacityReservationsReady
    - lastTransitionTime: "2026-12-31T17:23:16.135212534Z"
      message: ""
      observedGeneration: 1
      reason: AMIsReady
      status: "True"
      type: AMIsReady
    - lastTransitionTime: "2026-12-31T17:23:16.135213556Z"
      message: ""
      observedGeneration: 1
      reason: InstanceProfileReady
      status: "True"
      type: InstanceProfileReady
    - lastTransitionTime: "2026-12-31T17:23:16.135214177Z"
      message: ""
      observedGeneration: 1
      reason: LaunchPermitted
      status: "True"
      type: LaunchPermitted
    - lastTransitionTime: "2026-12-31T17:23:16.135214547Z"
      message: ""
      observedGeneration: 1
      reason: Ready
      status: "True"
      type: Ready
    instanceProfile: tenon-29471367b1b11ac5428b4d358e85896e
    placementGroup:
      arn: arn:aws:ec2:us-east-1:123456789012:placement-group/near
      id: pg-near
      strategy: cluster
    securityGroups:
    - id: sg-e2a28c43ee6e49f75
      name: nodes
    shiftedZones:
    - us-east-1b
    subnets:
    - id: subnet-0287ce28880e969b4
      zone: us-east-1b
      zoneID: use1-az1
    - id: subnet-6d8893820e9aa62fa
      zone: us-east-1a
      zoneID: use1-az6
    - id: subnet-bf18674a8f9f129c3
      zone: us-east-1a
      zoneID: use1-az6
- apiVersion: tenon.dev/v1
  kind: EC2NodeClass
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 2
    name: reserved
    resourceVersion: "1028"
    uid: 17444b69-2ab0-44e2-970a-6e8c4071fdac
  spec:
    amiSelectorTerms:
    - alias: al2023@latest
    associatePublicIPAddress: true
    capacityReservationSelectorTerms:
    - id: cr-block
    - id: cr-lent
    - id: cr-windows
    - id: cr-dedicated
    role: node
    securityGroupSelectorTerms:
    - tags:
        cluster: shop
    subnetSelectorTerms:
    - tags:
        cluster: shop
  status:
    amis:
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-standard-1
      variant: standard
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-nvidia-1
      variant: nvidia
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-neuron-1
      variant: neuron
    - architecture: arm64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-arm64-standard-1
      variant: standard
    - architecture: arm64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-arm64-nvidia-1
      variant: nvidia
    capacityReservations:
    - available: 1
      capacityBlock: true
      drainAt: "2029-12-31T23:20:00Z"
      id: cr-block
      instanceType: c5.xlarge
      slots: 1
      zone: us-east-1a
    - available: 2
      dedicated: true
      id: cr-dedicated
      instanceType: m5a.large
      slots: 2
      zone: us-east-1a
    - available: 1
      id: cr-lent
      instanceType: m5a.large
      interruptible: true
      slots: 1
      zone: us-east-1a
    cluster:
      certificateAuthority: 8AyZBOsk8SrXrEpxxyMb91iKgjnqlJlo4lM6XBn4WGxbAlUzIGewoKLlW4Sx7r6S6fluBGLuXAb6eKyg9Lm0s59fDYGm4weO2yh4xPtKOYamo3OHvtCXmPxA1xWb2MjHKafY54R0EZo8BsbwiMEabLiF2t4eFcM8dRJgTsIcyxauHajoiKBkP1KrYaoOnWDyUGauxxbs6ZyyKQf0mdPF7B1291i79XTOMg5RhXJB34uGO0JMlGZeH897QBgnqmBYwbWIeG44HJEQdWQFjpci0Vd3SYluxDcBOuK6VxgfjKm7qZfvLEdvB26Y7InygwTXk1RnM3TOFqD5o8g0mta8OL1fLDu5ZEJTbYFYmE7Z4JiOD6BIYhOzH9uxeUBbLtX5jgRQ1h27qqj4THSOcCQKCubtc8MX8X1FoR2T5p8hTB5OvQyt2DgJdnutdHQ6e4CaQltwJ8D2eWAWxuU57SBKx3D46Rraln21ns75X4p6Hbd3oZkxcfYvjXWq2u7eGxZekdfeuxish2qug2DiGfsUcUkO6LF6IHMUrSAkPay1X336LUzZHmT5QLcEtaezhgNlEwqjxDSjVFbu8F9Cvb3kCIAPEP13Ubb0gmWaYMS2wOp0M4AiWYdhy0qoPL0KjDfRB4xsaOwLCgiRDs4AvNvzYh5DdAl25KxotfTEu2IsQLTT8hjXK8CTKb26oYPO7vf6HHawGydKYavq6og2pYe2GFl1VbxCVWsAQSjJ9P0cgB2p3E74X0rE8C4BlloYMdRqkZxr9c3w3xSGKnWv4Q1q08Pwn4MZI0OxudIDfdQCq6hNfAKjSXaPHAF0yA5LbViUuV2bzAKWHKzpqJrsPDQdKbwFjmZfnEflUi4wU1XcSUeFjrVVUPlbZ6UFr1ziKmFduMpRrxTfd6EFVWcfzkUyLbVNRrxuVOc6vAOa2ZbN1UeOFOgEtH3ZHvmVvVkdcOO78tRMnNqShA85K3wWXqv53SNb6hi6mp0ArScKLtyU9PWQg9OJ6doraVgwrXW7KhcCdk7DtSqEvCcc2L9IV2AZTsfq0yWsVfRCvlu25IhJzMXp9BbSzeceGB6aQScerhaA24oAq6vUQL0U79e66yIIipOXhH5sJG8X3VpJnpERF0Tb8FuvOhNThXqjQfG3LnmxLv0y4sMFSFUuZ9WxQzZ7LAT0Pnbz3f04MdghIb7t0ZMMyq9uOYKlUG88I1LHKfaGxR4ZZ4CmNm810C01ISRZwrbAHzS9OKX8f7v9B4EV7lX1vhieQGQGs3gyX4T9GfMgXc2yZczeVmohWOYfSWtiQNTjiUtq3ECyxClqjNmzxMrZDAVFfpoAmiEU17erBO77bv0bFZfZh2Ayo08v6UaNiA7EEYVkY8CLX8cAXCIJQBnqYGvisiXRL2BY
      endpoint: https://1dUUvV6j7etOT2v1vNum.Dhn.us-east-1.eks.amazonaws.com/
      serviceCIDR: 172.20.0.0/16
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:21.59030904Z"
      message: ""
      observedGeneration: 2
      reason: ClusterFound
      status: "True"
      type: ClusterFound
    - lastTransitionTime: "2026-12-31T17:17:21.59031568Z"
      message: ""
      observedGeneration: 2
      reason: ValidationSucceeded
      status: "True"
      type: ValidationSucceeded
    - lastTransitionTime: "2026-12-31T17:17:21.590316381Z"
      message: ""
      observedGeneration: 2
      reason: SubnetsReady
      status: "True"
      type: SubnetsReady
    - lastTransitionTime: "2026-12-31T17:17:21.590317262Z"
      message: ""
      observedGeneration: 2
      reason: SecurityGroupsReady
      status: "True"
      type: SecurityGroupsReady
    - lastTransitionTime: "2026-12-31T17:17:21.590318144Z"
      message: ""
      observedGeneration: 2
      reason: CapacityReservationsReady
      status: "True"
      type: CapacityReservationsReady
    - lastTransitionTime: "2026-12-31T17:17:21.590318584Z"
      message: ""
      observedGeneration: 2
      reason: AMIsReady
      status: "True"
      type: AMIsReady
    - lastTransitionTime: "2026-12-31T17:17:21.590319426Z"
      message: ""
      observedGeneration: 2
      reason: InstanceProfileReady
      status: "True"
      type: InstanceProfileReady
    - lastTransitionTime: "2026-12-31T17:17:21.590319896Z"
      message: ""
      observedGeneration: 2
      reason: LaunchPermitted
      status: "True"
      type: LaunchPermitted
    - lastTransitionTime: "2026-12-31T17:17:21.590320227Z"
      message: ""
      observedGeneration: 2
      reason: Ready
      status: "True"
      type: Ready
    instanceProfile: tenon-29471367b1b11ac5428b4d358e85896e
    securityGroups:
    - id: sg-e2a28c43ee6e49f75
      name: nodes
    shiftedZones:
    - us-east-1b
    subnets:
    - id: subnet-0287ce28880e969b4
      zone: us-east-1b
      zoneID: use1-az1
    - id: subnet-6d8893820e9aa62fa
      zone: us-east-1a
      zoneID: use1-az6
    - id: subnet-bf18674a8f9f129c3
      zone: us-east-1a
      zoneID: use1-az6
    unusableCapacityReservations:
      cr-windows: it is for Windows, and nodes run Linux/UNIX
- apiVersion: tenon.dev/v1
  kind: FargateNodeClass
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: serverless
    resourceVersion: "374"
    uid: 2524d0a6-e795-49dc-8984-e831bb72e548
  spec:
    namespaces:
    - batch
    podExecutionRoleARN: arn:aws:iam::123456789012:role/pods
    subnetSelectorTerms:
    - tags:
        cluster: shop
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:21.365644821Z"
      message: ""
      observedGeneration: 1
      reason: ValidationSucceeded
      status: "True"
      type: ValidationSucceeded
    - lastTransitionTime: "2026-12-31T17:17:21.365653184Z"
      message: ""
      observedGeneration: 1
      reason: SubnetsReady
      status: "True"
      type: SubnetsReady
    - lastTransitionTime: "2026-12-31T17:17:26.422297094Z"
      message: ""
      observedGeneration: 1
      reason: FargateProfileReady
      status: "True"
      type: FargateProfileReady
    - lastTransitionTime: "2026-12-31T17:17:26.422299658Z"
      message: ""
      observedGeneration: 1
      reason: Ready
      status: "True"
      type: Ready
    fargateProfile: tenon-serverless-8f20b0e21bea
    subnets:
    - id: subnet-0287ce28880e969b4
      zone: us-east-1b
      zoneID: use1-az1
    - id: subnet-6d8893820e9aa62fa
      zone: us-east-1a
      zoneID: use1-az6
    - id: subnet-bf18674a8f9f129c3
      zone: us-east-1a
      zoneID: use1-az6
- apiVersion: tenon.dev/v1
  kind: Headroom
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: spare
    namespace: default
    resourceVersion: "284"
    uid: 76fab802-20af-4bf3-a39a-8743f4949e57
  spec:
    replicas: 1
    requests:
      cpu: 100m
- apiVersion: tenon.dev/v1
  kind: NodeClaim
  metadata:
    creationTimestamp: "2026-12-31T17:18:11Z"
    deletionGracePeriodSeconds: 0
    deletionTimestamp: "2026-12-31T17:22:24Z"
    finalizers:
    - tenon.dev/termination
    generation: 2
    labels:
      tenon.dev/nodepool: default
    name: default-278pr2xl
    resourceVersion: "966"
    uid: d45f3d1e-03b7-4711-a5e6-7bd04d9d3d1c
  spec:
    allocatable:
      cpu: 1930m
      ephemeral-storage: 17Gi
      memory: 6698Mi
      pods: "19"
      vpc.amazonaws.com/pod-eni: "9"
    annotations: {}
    awaitedResources: []
    capacity:
      cpu: "2"
      ephemeral-storage: 20Gi
      memory: 7372Mi
      pods: "19"
      vpc.amazonaws.com/pod-eni: "9"
    capacityType: on-demand
    instanceTypes:
    - m5.large
    - m5.xlarge
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m5.large
      beta.kubernetes.io/os: linux
      edition: two
      failure-domain.beta.kubernetes.io/region: us-east-1
      failure-domain.beta.kubernetes.io/zone: us-east-1a
      karpenter.k8s.aws/instance-capability-flex: "false"
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-cpu: "2"
      karpenter.k8s.aws/instance-cpu-manufacturer: intel
      karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz: "3100"
      karpenter.k8s.aws/instance-ebs-bandwidth: "4750"
      karpenter.k8s.aws/instance-encryption-in-transit-supported: "false"
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-hypervisor: nitro
      karpenter.k8s.aws/instance-memory: "8192"
      karpenter.k8s.aws/instance-network-bandwidth: "750"
      karpenter.k8s.aws/instance-size: large
      karpenter.k8s.aws/instance-tenancy: default
      karpenter.k8s.aws/nitro-sandbox: "false"
      karpenter.sh/capacity-type: on-demand
      karpenter.sh/nodepool: default
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      nvidia.com/device-plugin.config: time-slicing-4
      nvidia.com/mig.config: partitions-2
      team: shop
      tenon.dev/nodepool: default
      topology.ebs.csi.aws.com/zone: us-east-1a
      topology.k8s.aws/zone-id: use1-az6
      topology.kubernetes.io/region: us-east-1
      topology.kubernetes.io/zone: us-east-1a
    nodeClassRef:
      group: tenon.dev
      kind: EC2NodeClass
      name: default
    nodePool: default
    pricePerHour: 0.202
    seats:
    - count: 1
      shape: 50a3320601ac19a4
    startupTaints: []
    taints: []
    template: f51a87d97f069ade
    token: fdbe96b207e95dbcaeb361d28922bc92
    tokenSharedWith: 0
    zone: us-east-1a
  status:
    certificateAuthority: 933cee3c644ba508
    conditions:
    - lastTransitionTime: "2026-12-31T17:18:11.683371927Z"
      message: ""
      reason: Launched
      status: "True"
      type: Launched
    - lastTransitionTime: "2026-12-31T17:18:11.935558736Z"
      message: ""
      reason: Registered
      status: "True"
      type: Registered
    - lastTransitionTime: "2026-12-31T17:18:12.018805187Z"
      message: ""
      reason: Initialized
      status: "True"
      type: Initialized
    - lastTransitionTime: "2026-12-31T17:18:12.018805187Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    held:
      by: 'TeamPolicy default/freeze: there is an incident'
      reason: Drifted
      until: "2027-01-02T17:22:24Z"
    imageID: ami-al2023-x86_64-standard-1
    instanceType: m5.large
    leaving: Deleted
    nodeName: i-7b3e69cdf332e2933
    providerID: aws:///us-east-1a/i-7b3e69cdf332e2933
    securityGroupIDs:
    - sg-e2a28c43ee6e49f75
    stamp:
      nodeClass:
        amiFamily: 727014cd89fff445
        amiSelectorTerms: b989c0c286ee88a9
        gpuSharing: c9e044c2d32cbf7f
        kubelet.maxPods: 8f2c84c43a4bb670
        reservedENIs: 65cd25028f98f158
        role: d90965e123b945a0
        tags: 43e1a8a24b35215b
      nodePool:
        template.metadata.labels: 34f7aa2f5eaaf2a5
        template.spec.nodeClassRef: df13852de8771b0f
      version: 2
    subnetID: subnet-bf18674a8f9f129c3
- apiVersion: tenon.dev/v1
  kind: NodeClaim
  metadata:
    creationTimestamp: "2026-12-31T17:18:03Z"
    finalizers:
    - tenon.dev/termination
    generation: 1
    labels:
      tenon.dev/nodepool: default
    name: default-yz9nhm37
    resourceVersion: "524"
    uid: 7587b623-5e1e-4599-b93a-3584c24fdb27
  spec:
    allocatable:
      cpu: 1930m
      ephemeral-storage: 17Gi
      memory: 6698Mi
      pods: "19"
      vpc.amazonaws.com/pod-eni: "9"
    annotations: {}
    awaitedResources: []
    capacity:
      cpu: "2"
      ephemeral-storage: 20Gi
      memory: 7372Mi
      pods: "19"
      vpc.amazonaws.com/pod-eni: "9"
    capacityType: on-demand
    instanceTypes:
    - m5.large
    - m5.xlarge
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m5.large
      beta.kubernetes.io/os: linux
      edition: two
      failure-domain.beta.kubernetes.io/region: us-east-1
      failure-domain.beta.kubernetes.io/zone: us-east-1a
      karpenter.k8s.aws/instance-capability-flex: "false"
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-cpu: "2"
      karpenter.k8s.aws/instance-cpu-manufacturer: intel
      karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz: "3100"
      karpenter.k8s.aws/instance-ebs-bandwidth: "4750"
      karpenter.k8s.aws/instance-encryption-in-transit-supported: "false"
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-hypervisor: nitro
      karpenter.k8s.aws/instance-memory: "8192"
      karpenter.k8s.aws/instance-network-bandwidth: "750"
      karpenter.k8s.aws/instance-size: large
      karpenter.k8s.aws/instance-tenancy: default
      karpenter.k8s.aws/nitro-sandbox: "false"
      karpenter.sh/capacity-type: on-demand
      karpenter.sh/nodepool: default
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      nvidia.com/device-plugin.config: time-slicing-4
      nvidia.com/mig.config: partitions-2
      team: shop
      tenon.dev/nodepool: default
      topology.ebs.csi.aws.com/zone: us-east-1a
      topology.k8s.aws/zone-id: use1-az6
      topology.kubernetes.io/region: us-east-1
      topology.kubernetes.io/zone: us-east-1a
    nodeClassRef:
      group: tenon.dev
      kind: EC2NodeClass
      name: default
    nodePool: default
    pricePerHour: 0.202
    seats:
    - count: 1
      shape: 50a3320601ac19a4
    startupTaints: []
    taints: []
    template: f51a87d97f069ade
    token: 1a66cc370d2531fc016a79252425bc44
    tokenSharedWith: 0
    zone: us-east-1a
  status:
    certificateAuthority: 933cee3c644ba508
    conditions:
    - lastTransitionTime: "2026-12-31T17:18:03.636062543Z"
      message: ""
      reason: Launched
      status: "True"
      type: Launched
    - lastTransitionTime: "2026-12-31T17:18:03.675646001Z"
      message: ""
      reason: Registered
      status: "True"
      type: Registered
    - lastTransitionTime: "2026-12-31T17:18:03.962401444Z"
      message: ""
      reason: Initialized
      status: "True"
      type: Initialized
    - lastTransitionTime: "2026-12-31T17:18:03.962401444Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    imageID: ami-al2023-x86_64-standard-1
    instanceType: m5.large
    nodeName: i-0f7e9f46fa40fce0e
    providerID: aws:///us-east-1a/i-0f7e9f46fa40fce0e
    securityGroupIDs:
    - sg-e2a28c43ee6e49f75
    stamp:
      nodeClass:
        amiFamily: 727014cd89fff445
        amiSelectorTerms: b989c0c286ee88a9
        gpuSharing: c9e044c2d32cbf7f
        kubelet.maxPods: 8f2c84c43a4bb670
        reservedENIs: 65cd25028f98f158
        role: d90965e123b945a0
        tags: 43e1a8a24b35215b
      nodePool:
        template.metadata.labels: 34f7aa2f5eaaf2a5
        template.spec.nodeClassRef: df13852de8771b0f
      version: 2
    subnetID: subnet-bf18674a8f9f129c3
- apiVersion: tenon.dev/v1
  kind: NodeClaim
  metadata:
    creationTimestamp: "2026-12-31T17:17:52Z"
    finalizers:
    - tenon.dev/termination
    generation: 1
    labels:
      tenon.dev/nodepool: default
    name: default-z4xnm9z0
    resourceVersion: "939"
    uid: a23e6019-831a-4259-bb1e-fff0ed00cd8a
  spec:
    allocatable:
      cpu: 1930m
      ephemeral-storage: 17Gi
      memory: 6698Mi
      pods: "19"
      vpc.amazonaws.com/pod-eni: "9"
    annotations: {}
    awaitedResources: []
    capacity:
      cpu: "2"
      ephemeral-storage: 20Gi
      memory: 7372Mi
      pods: "19"
      vpc.amazonaws.com/pod-eni: "9"
    capacityType: on-demand
    instanceTypes:
    - m5.large
    - m5.xlarge
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m5.large
      beta.kubernetes.io/os: linux
      edition: two
      failure-domain.beta.kubernetes.io/region: us-east-1
      failure-domain.beta.kubernetes.io/zone: us-east-1a
      karpenter.k8s.aws/instance-capability-flex: "false"
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-cpu: "2"
      karpenter.k8s.aws/instance-cpu-manufacturer: intel
      karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz: "3100"
      karpenter.k8s.aws/instance-ebs-bandwidth: "4750"
      karpenter.k8s.aws/instance-encryption-in-transit-supported: "false"
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-hypervisor: nitro
      karpenter.k8s.aws/instance-memory: "8192"
      karpenter.k8s.aws/instance-network-bandwidth: "750"
      karpenter.k8s.aws/instance-size: large
      karpenter.k8s.aws/instance-tenancy: default
      karpenter.k8s.aws/nitro-sandbox: "false"
      karpenter.sh/capacity-type: on-demand
      karpenter.sh/nodepool: default
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      nvidia.com/device-plugin.config: time-slicing-4
      nvidia.com/mig.config: partitions-2
      team: shop
      tenon.dev/nodepool: default
      topology.ebs.csi.aws.com/zone: us-east-1a
      topology.k8s.aws/zone-id: use1-az6
      topology.kubernetes.io/region: us-east-1
      topology.kubernetes.io/zone: us-east-1a
    nodeClassRef:
      group: tenon.dev
      kind: EC2NodeClass
      name: default
    nodePool: default
    pricePerHour: 0.202
    seats:
    - count: 1
      shape: 50a3320601ac19a4
    startupTaints: []
    taints: []
    template: f51a87d97f069ade
    token: 606762670b8eb3b00c6ba2f23da5cf77
    tokenSharedWith: 0
    zone: us-east-1a
  status:
    certificateAuthority: 933cee3c644ba508
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:52.766638118Z"
      message: ""
      reason: Launched
      status: "True"
      type: Launched
    - lastTransitionTime: "2026-12-31T17:17:53.62258666Z"
      message: ""
      reason: Registered
      status: "True"
      type: Registered
    - lastTransitionTime: "2026-12-31T17:17:54.125328319Z"
      message: ""
      reason: Initialized
      status: "True"
      type: Initialized
    - lastTransitionTime: "2026-12-31T17:17:54.125328319Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    driftedSince: "2026-12-31T17:22:25.113216555Z"
    held:
      by: 'TeamPolicy default/freeze: there is an incident'
      reason: Drifted
      until: "2027-01-02T17:22:25.113216555Z"
    imageID: ami-al2023-x86_64-standard-1
    instanceType: m5.large
    maintenance:
      arn:aws:health:us-east-1::event/EC2/retirement/1: "2030-01-01T00:00:00Z"
    nodeName: i-8665b52282c696aac
    providerID: aws:///us-east-1a/i-8665b52282c696aac
    securityGroupIDs:
    - sg-e2a28c43ee6e49f75
    stamp:
      nodeClass:
        amiFamily: 727014cd89fff445
        amiSelectorTerms: b989c0c286ee88a9
        gpuSharing: c9e044c2d32cbf7f
        kubelet.maxPods: 8f2c84c43a4bb670
        reservedENIs: 65cd25028f98f158
        role: d90965e123b945a0
        tags: 43e1a8a24b35215b
      nodePool:
        template.metadata.labels: 34f7aa2f5eaaf2a5
        template.spec.nodeClassRef: df13852de8771b0f
      version: 2
    subnetID: subnet-bf18674a8f9f129c3
- apiVersion: tenon.dev/v1
  kind: NodeClaim
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    finalizers:
    - tenon.dev/termination
    generation: 1
    labels:
      tenon.dev/nodepool: rack
    name: rack-84ixjf0m
    resourceVersion: "336"
    uid: 17fe3132-cc53-4359-b34a-7931cf200d33
  spec:
    allocatable:
      cpu: 1930m
      ephemeral-storage: 17Gi
      memory: 6944Mi
      pods: "20"
      vpc.amazonaws.com/pod-eni: "9"
    annotations: {}
    awaitedResources: []
    capacity:
      cpu: "2"
      ephemeral-storage: 20Gi
      memory: 7618Mi
      pods: "20"
      vpc.amazonaws.com/pod-eni: "9"
    capacityType: on-demand
    instanceTypes:
    - m5.large
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/instance-type: m5.large
      beta.kubernetes.io/os: linux
      failure-domain.beta.kubernetes.io/region: us-east-1
      failure-domain.beta.kubernetes.io/zone: us-east-1a
      karpenter.k8s.aws/instance-capability-flex: "false"
      karpenter.k8s.aws/instance-category: m
      karpenter.k8s.aws/instance-cpu: "2"
      karpenter.k8s.aws/instance-cpu-manufacturer: intel
      karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz: "3100"
      karpenter.k8s.aws/instance-ebs-bandwidth: "4750"
      karpenter.k8s.aws/instance-encryption-in-transit-supported: "false"
      karpenter.k8s.aws/instance-family: m5
      karpenter.k8s.aws/instance-generation: "5"
      karpenter.k8s.aws/instance-hypervisor: nitro
      karpenter.k8s.aws/instance-memory: "8192"
      karpenter.k8s.aws/instance-network-bandwidth: "750"
      karpenter.k8s.aws/instance-size: large
      karpenter.k8s.aws/instance-tenancy: default
      karpenter.k8s.aws/nitro-sandbox: "false"
      karpenter.sh/capacity-type: on-demand
      karpenter.sh/nodepool: rack
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      nvidia.com/device-plugin.config: time-slicing-2
      tenon.dev/nodepool: rack
      tenon.dev/outpost: op-0123456789abcdef0
      topology.ebs.csi.aws.com/account-id: "123456789012"
      topology.ebs.csi.aws.com/outpost-id: op-0123456789abcdef0
      topology.ebs.csi.aws.com/partition: aws
      topology.ebs.csi.aws.com/region: us-east-1
      topology.ebs.csi.aws.com/zone: us-east-1a
      topology.k8s.aws/zone-id: use1-az6
      topology.kubernetes.io/region: us-east-1
      topology.kubernetes.io/zone: us-east-1a
    nodeClassRef:
      group: tenon.dev
      kind: OutpostNodeClass
      name: rack
    nodePool: rack
    pricePerHour: 0.01
    seats: []
    startupTaints: []
    taints:
    - effect: NoSchedule
      key: edge
    template: a5b12e2ccbfaff4b
    token: f885d02392dbcf334baa6fe9308878b1
    tokenSharedWith: 0
    zone: us-east-1a
  status:
    certificateAuthority: 933cee3c644ba508
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:21.948995427Z"
      message: ""
      reason: Launched
      status: "True"
      type: Launched
    - lastTransitionTime: "2026-12-31T17:17:22.142103215Z"
      message: ""
      reason: Registered
      status: "True"
      type: Registered
    - lastTransitionTime: "2026-12-31T17:17:22.397997117Z"
      message: ""
      reason: Initialized
      status: "True"
      type: Initialized
    - lastTransitionTime: "2026-12-31T17:17:22.397997117Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    imageID: ami-al2023-x86_64-standard-1
    instanceType: m5.large
    nodeName: i-c738e133edaa7f065
    providerID: aws:///us-east-1a/i-c738e133edaa7f065
    securityGroupIDs:
    - sg-e2a28c43ee6e49f75
    stamp:
      nodeClass:
        amiFamily: 727014cd89fff445
        amiSelectorTerms: b46f8e10321538a6
        gpuSharing: d41a58d4f0b20ea8
        outpostARN: 2468c16abdca89a5
        reservedENIs: 65cd25028f98f158
        role: d90965e123b945a0
      nodePool:
        template.spec.nodeClassRef: 77becf5ab6efe6e8
        template.spec.taints: a710b3ddf00e76f7
      version: 2
    subnetID: subnet-0194bbb23dece19d1
- apiVersion: tenon.dev/v1
  kind: NodeDeadline
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: fix
    resourceVersion: "342"
    uid: e9145e9d-1ad5-434e-a2d0-3004e5b6f83a
  spec:
    deadline: "2030-01-01T00:00:00Z"
    message: ""
    mode: Audit
    nodeSelector: {}
    overridePodDisruptionBudgets: false
    pace: 5%
  status:
    namespaces: []
    nodes: 0
    pods: 0
- apiVersion: tenon.dev/v1
  kind: NodeOverlay
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: discount
    resourceVersion: "287"
    uid: d31ecd8d-99d0-4eff-8619-1c732489a051
  spec:
    capacity:
      example.com/dongle: "2"
    priceAdjustment: -10%
    requirements:
    - key: node.kubernetes.io/instance-type
      operator: In
      values:
      - m5.xlarge
    weight: 10
- apiVersion: tenon.dev/v1
  kind: NodeOverlay
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: fpgas
    resourceVersion: "288"
    uid: 58b7b348-671d-4afb-bea1-6529322a8c19
  spec:
    devices:
    - attributes:
        firmware:
          version: 1.2.3
        lanes:
          int: 16
        model:
          string: vu9p
        shared:
          bool: false
      capacity:
        memory:
          value: 64Gi
      count: 2
      driver: fpga.example.com
    price: "2.5"
    requirements:
    - key: node.kubernetes.io/instance-type
      operator: In
      values:
      - f1.4xlarge
- apiVersion: tenon.dev/v1
  kind: NodePool
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 2
    name: default
    resourceVersion: "942"
    uid: 48908432-02ab-4a33-94c2-0d8abb13f481
  spec:
    disruption:
      budgets:
      - nodes: 50%
      canary:
        after: rack
        nodes: 1
        readyTimeout: 15m
        soak: 1h
      consolidateAfter: 0s
      evictionCost: 0.001
      interruptionCost: 0.05
      maxHold: 48h
      steering: true
    limits:
      cpu: 100
    template:
      metadata:
        labels:
          edition: two
          team: shop
      spec:
        expireAfter: Never
        nodeClassRef:
          group: tenon.dev
          kind: EC2NodeClass
          name: default
        requirements:
        - key: node.kubernetes.io/instance-type
          operator: In
          values:
          - m5.large
          - m5.xlarge
        - key: karpenter.sh/capacity-type
          operator: In
          values:
          - on-demand
        - key: topology.kubernetes.io/zone
          operator: In
          values:
          - us-east-1a
          - us-east-1b
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:21.892537686Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T17:17:21.484477323Z"
      message: ""
      reason: NoFailedStart
      status: "True"
      type: NodeRegistrationHealthy
    - lastTransitionTime: "2026-12-31T17:17:21.484478535Z"
      message: The canary must stay healthy until 2026-12-31T18:17:59Z.
      reason: Soaking
      status: "True"
      type: RolloutHealthy
    nodes: 3
    resources:
      aws.amazon.com/neuron: "0"
      cpu: "6"
      eks.amazonaws.com/nitro-sandbox: "0"
      memory: 22116Mi
      nvidia.com/gpu: "0"
      pods: "87"
      vpc.amazonaws.com/efa: "0"
      vpc.amazonaws.com/pod-eni: "27"
    rollout:
      held: 1
      moving: 0
      phase: Soaking
      remaining: 1
      soakUntil: "2026-12-31T18:17:59.538277504Z"
      staged: 0
- apiVersion: tenon.dev/v1
  kind: NodePool
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: rack
    resourceVersion: "343"
    uid: e9e34ce8-b728-4573-888a-41b201291661
  spec:
    disruption:
      consolidateAfter: Never
    replicas: 1
    template:
      metadata:
        annotations: {}
        labels: {}
      spec:
        expireAfter: Never
        nodeClassRef:
          group: tenon.dev
          kind: OutpostNodeClass
          name: rack
        taints:
        - effect: NoSchedule
          key: edge
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:21.88869526Z"
      message: ""
      reason: Ready
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T17:17:21.485179891Z"
      message: ""
      reason: NoFailedStart
      status: "True"
      type: NodeRegistrationHealthy
    - lastTransitionTime: "2026-12-31T17:17:21.485180732Z"
      message: ""
      reason: NoRollout
      status: "True"
      type: RolloutHealthy
    nodes: 1
    resources:
      aws.amazon.com/neuron: "0"
      cpu: "2"
      eks.amazonaws.com/nitro-sandbox: "0"
      memory: 7372Mi
      nvidia.com/gpu: "0"
      pods: "29"
      vpc.amazonaws.com/efa: "0"
      vpc.amazonaws.com/pod-eni: "9"
    rollout:
      held: 0
      moving: 0
      remaining: 0
      staged: 0
- apiVersion: tenon.dev/v1
  kind: NodePool
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: serverless
    resourceVersion: "311"
    uid: e92b5cfe-d9c2-494a-b003-45acbfbdb0f5
  spec:
    disruption:
      consolidateAfter: Never
    template:
      metadata:
        annotations: {}
        labels: {}
      spec:
        expireAfter: Never
        nodeClassRef:
          group: tenon.dev
          kind: FargateNodeClass
          name: serverless
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:21.501594754Z"
      message: Fargate needs the cloud aws and the webhook.
      reason: NoLauncher
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-31T17:17:21.501603867Z"
      message: ""
      reason: NoFailedStart
      status: "True"
      type: NodeRegistrationHealthy
    - lastTransitionTime: "2026-12-31T17:17:21.501605149Z"
      message: ""
      reason: NoRollout
      status: "True"
      type: RolloutHealthy
    nodes: 0
    resources: {}
    rollout:
      held: 0
      moving: 0
      remaining: 0
      staged: 0
- apiVersion: tenon.dev/v1
  kind: OutpostNodeClass
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: rack
    resourceVersion: "313"
    uid: dd822d0a-0c81-4951-a49b-4822bbdff38e
  spec:
    amiSelectorTerms:
    - alias: al2023@latest
      minAge: 24h
    gpuSharing:
      timeSlicing:
        replicas: 2
    outpostARN: arn:aws:outposts:us-east-1:123456789012:outpost/op-0123456789abcdef0
    reservedENIs: 1
    role: node
    securityGroupSelectorTerms:
    - tags:
        cluster: shop
    subnetSelectorTerms:
    - tags:
        cluster: shop
    vmMemoryOverheadPercent: 0.07
  status:
    amis:
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-standard-1
      variant: standard
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-nvidia-1
      variant: nvidia
    - architecture: amd64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-x86_64-neuron-1
      variant: neuron
    - architecture: arm64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-arm64-standard-1
      variant: standard
    - architecture: arm64
      createdAt: "2025-01-01T00:00:00Z"
      id: ami-al2023-arm64-nvidia-1
      variant: nvidia
    cluster:
      certificateAuthority: 8AyZBOsk8SrXrEpxxyMb91iKgjnqlJlo4lM6XBn4WGxbAlUzIGewoKLlW4Sx7r6S6fluBGLuXAb6eKyg9Lm0s59fDYGm4weO2yh4xPtKOYamo3OHvtCXmPxA1xWb2MjHKafY54R0EZo8BsbwiMEabLiF2t4eFcM8dRJgTsIcyxauHajoiKBkP1KrYaoOnWDyUGauxxbs6ZyyKQf0mdPF7B1291i79XTOMg5RhXJB34uGO0JMlGZeH897QBgnqmBYwbWIeG44HJEQdWQFjpci0Vd3SYluxDcBOuK6VxgfjKm7qZfvLEdvB26Y7InygwTXk1RnM3TOFqD5o8g0mta8OL1fLDu5ZEJTbYFYmE7Z4JiOD6BIYhOzH9uxeUBbLtX5jgRQ1h27qqj4THSOcCQKCubtc8MX8X1FoR2T5p8hTB5OvQyt2DgJdnutdHQ6e4CaQltwJ8D2eWAWxuU57SBKx3D46Rraln21ns75X4p6Hbd3oZkxcfYvjXWq2u7eGxZekdfeuxish2qug2DiGfsUcUkO6LF6IHMUrSAkPay1X336LUzZHmT5QLcEtaezhgNlEwqjxDSjVFbu8F9Cvb3kCIAPEP13Ubb0gmWaYMS2wOp0M4AiWYdhy0qoPL0KjDfRB4xsaOwLCgiRDs4AvNvzYh5DdAl25KxotfTEu2IsQLTT8hjXK8CTKb26oYPO7vf6HHawGydKYavq6og2pYe2GFl1VbxCVWsAQSjJ9P0cgB2p3E74X0rE8C4BlloYMdRqkZxr9c3w3xSGKnWv4Q1q08Pwn4MZI0OxudIDfdQCq6hNfAKjSXaPHAF0yA5LbViUuV2bzAKWHKzpqJrsPDQdKbwFjmZfnEflUi4wU1XcSUeFjrVVUPlbZ6UFr1ziKmFduMpRrxTfd6EFVWcfzkUyLbVNRrxuVOc6vAOa2ZbN1UeOFOgEtH3ZHvmVvVkdcOO78tRMnNqShA85K3wWXqv53SNb6hi6mp0ArScKLtyU9PWQg9OJ6doraVgwrXW7KhcCdk7DtSqEvCcc2L9IV2AZTsfq0yWsVfRCvlu25IhJzMXp9BbSzeceGB6aQScerhaA24oAq6vUQL0U79e66yIIipOXhH5sJG8X3VpJnpERF0Tb8FuvOhNThXqjQfG3LnmxLv0y4sMFSFUuZ9WxQzZ7LAT0Pnbz3f04MdghIb7t0ZMMyq9uOYKlUG88I1LHKfaGxR4ZZ4CmNm810C01ISRZwrbAHzS9OKX8f7v9B4EV7lX1vhieQGQGs3gyX4T9GfMgXc2yZczeVmohWOYfSWtiQNTjiUtq3ECyxClqjNmzxMrZDAVFfpoAmiEU17erBO77bv0bFZfZh2Ayo08v6UaNiA7EEYVkY8CLX8cAXCIJQBnqYGvisiXRL2BY
      endpoint: https://1dUUvV6j7etOT2v1vNum.Dhn.us-east-1.eks.amazonaws.com/
      serviceCIDR: 172.20.0.0/16
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:21.561590927Z"
      message: ""
      observedGeneration: 1
      reason: ClusterFound
      status: "True"
      type: ClusterFound
    - lastTransitionTime: "2026-12-31T17:17:21.561597597Z"
      message: ""
      observedGeneration: 1
      reason: ValidationSucceeded
      status: "True"
      type: ValidationSucceeded
    - lastTransitionTime: "2026-12-31T17:17:21.561598268Z"
      message: ""
      observedGeneration: 1
      reason: SubnetsReady
      status: "True"
      type: SubnetsReady
    - lastTransitionTime: "2026-12-31T17:17:21.561598759Z"
      message: ""
      observedGeneration: 1
      reason: SecurityGroupsReady
      status: "True"
      type: SecurityGroupsReady
    - lastTransitionTime: "2026-12-31T17:17:21.56159925Z"
      message: ""
      observedGeneration: 1
      reason: CapacityReservationsReady
      status: "True"
      type: CapacityReservationsReady
    - lastTransitionTime: "2026-12-31T17:17:21.561599961Z"
      message: ""
      observedGeneration: 1
      reason: SlotsReady
      status: "True"
      type: SlotsReady
    - lastTransitionTime: "2026-12-31T17:17:21.561600912Z"
      message: ""
      observedGeneration: 1
      reason: AMIsReady
      status: "True"
      type: AMIsReady
    - lastTransitionTime: "2026-12-31T17:17:21.561601323Z"
      message: ""
      observedGeneration: 1
      reason: InstanceProfileReady
      status: "True"
      type: InstanceProfileReady
    - lastTransitionTime: "2026-12-31T17:17:21.561601663Z"
      message: ""
      observedGeneration: 1
      reason: LaunchPermitted
      status: "True"
      type: LaunchPermitted
    - lastTransitionTime: "2026-12-31T17:17:21.561602004Z"
      message: ""
      observedGeneration: 1
      reason: Ready
      status: "True"
      type: Ready
    instanceProfile: tenon-29471367b1b11ac5428b4d358e85896e
    securityGroups:
    - id: sg-e2a28c43ee6e49f75
      name: nodes
    slots:
      m5.large: 2
    subnets:
    - id: subnet-0194bbb23dece19d1
      zone: us-east-1a
      zoneID: use1-az6
- apiVersion: tenon.dev/v1
  kind: PlatformPolicy
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: fees
    resourceVersion: "948"
    uid: 844b5da5-de20-42a9-af8a-6d7549b8e75e
  spec:
    config:
      feePerNodeHour: 0.01
    module: builtin:pricing
  status:
    answers:
    - at: "2026-12-31T17:17:21.871021199Z"
      text: 'pricing, for pool rack: prices 1 offerings'
    - at: "2026-12-31T17:17:50.876144213Z"
      text: 'pricing, for pool serverless: prices 74 offerings'
    - at: "2026-12-31T17:22:25.115575844Z"
      text: 'pricing, for pool default: prices 2 offerings'
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:21.687918609Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T17:17:21.687931108Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Current
    - lastTransitionTime: "2026-12-31T17:17:21.687958468Z"
      message: ""
      observedGeneration: 1
      reason: NoFailures
      status: "True"
      type: Answering
    live:
      config: '{"feePerNodeHour":0.01}'
      digest: sha256:cd1869c60dfea357fa4555db18f1acb6f288741fef169d2d2178c03774b119e4
      hooks:
      - pricing
      module: builtin:pricing
      name: pricing
      version: 0.1.0
- apiVersion: tenon.dev/v1
  kind: PlatformPolicy
  metadata:
    creationTimestamp: "2026-12-31T17:18:11Z"
    generation: 1
    name: trial
    resourceVersion: "947"
    uid: 05244368-04ab-431b-93aa-27b3aae74d2c
  spec:
    config:
      keep: data.zone == offering.zone
    dataFrom:
    - configMap: site
    mode: Audit
    module: builtin:rules
  status:
    answers:
    - at: "2026-12-31T17:22:25.117096352Z"
      text: 'instances, for Deployment/web in default: keeps 0 offerings: keeps only
        data.zone == offering.zone (data has no key zone)'
    conditions:
    - lastTransitionTime: "2026-12-31T17:18:11.569533919Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T17:18:11.56954102Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Current
    - lastTransitionTime: "2026-12-31T17:18:11.569563293Z"
      message: ""
      observedGeneration: 1
      reason: NoFailures
      status: "True"
      type: Answering
    live:
      config: '{"keep":"data.zone == offering.zone"}'
      data: sha256:cc4a7bf5a4050752f65afbe25a8ae64045a013e1b9f78801d860a29329623982
      digest: sha256:c4fa7abbb27fb53781890f263f4c69f864574c12e20b4179ffa397a5a9f27377
      hooks:
      - instances
      module: builtin:rules
      name: rules
      version: 0.1.0
    logs:
    - at: "2026-12-31T17:18:11.636717588Z"
      text: 'warn: keep: data has no key zone, which reads as ''''; it has region'
- apiVersion: tenon.dev/v1
  kind: TeamPolicy
  metadata:
    creationTimestamp: "2026-12-31T17:22:24Z"
    generation: 1
    name: faulty
    namespace: default
    resourceVersion: "959"
    uid: 5bf42a91-9ec7-4eac-b63a-11ac7bc0f09a
  spec:
    config:
      keep: 1 / (instance.gpus - instance.gpus) > 0
    mode: Audit
    module: builtin:rules
  status:
    conditions:
    - lastTransitionTime: "2026-12-31T17:22:24.982803506Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T17:22:24.98281289Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Current
    - lastTransitionTime: "2026-12-31T17:22:29.99284178Z"
      message: 'its instances hook failed for Deployment/web in default: keep: Division
        by zero of Int(1)'
      observedGeneration: 1
      reason: CallsFail
      status: "False"
      type: Answering
    failures:
    - at: "2026-12-31T17:22:25.11854293Z"
      text: 'its instances hook failed for Deployment/web in default: keep: Division
        by zero of Int(1)'
    live:
      config: '{"keep":"1 / (instance.gpus - instance.gpus) > 0"}'
      digest: sha256:c4fa7abbb27fb53781890f263f4c69f864574c12e20b4179ffa397a5a9f27377
      hooks:
      - instances
      module: builtin:rules
      name: rules
      version: 0.1.0
- apiVersion: tenon.dev/v1
  kind: TeamPolicy
  metadata:
    creationTimestamp: "2026-12-31T17:17:21Z"
    generation: 1
    name: freeze
    namespace: default
    resourceVersion: "953"
    uid: d93a1f01-16b8-48d7-81cb-390cc643481d
  spec:
    config:
      allow: data.incident != 'true'
      message: there is an incident
    dataFrom:
    - configMap: status
    module: builtin:rules
  status:
    answers:
    - at: "2026-12-31T17:22:24.793211471Z"
      text: 'maintenance, for Deployment/web in default: holds: there is an incident'
    conditions:
    - lastTransitionTime: "2026-12-31T17:17:23.664611964Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-12-31T17:17:23.664623602Z"
      message: ""
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Current
    - lastTransitionTime: "2026-12-31T17:17:23.664650582Z"
      message: ""
      observedGeneration: 1
      reason: NoFailures
      status: "True"
      type: Answering
    live:
      config: '{"allow":"data.incident != ''true''","message":"there is an incident"}'
      data: sha256:82eda8e0c8c270bf9389640ede7953021ae761addaa05682d0983cdd912fee14
      digest: sha256:c4fa7abbb27fb53781890f263f4c69f864574c12e20b4179ffa397a5a9f27377
      hooks:
      - maintenance
      module: builtin:rules
      name: rules
      version: 0.1.0
- apiVersion: tenon.dev/v1
  kind: TeamQuery
  metadata:
    creationTimestamp: "2026-12-31T17:22:50Z"
    generation: 1
    name: refused
    namespace: default
    resourceVersion: "991"
    uid: 030f2a50-95ed-451d-b5c0-e04f38eab6d1
  spec:
    question: '{"failedCall":"absent"}'
  status:
    answer: ""
    error: TeamPolicy default/absent has no live version
- apiVersion: tenon.dev/v1
  kind: TeamQuery
  metadata:
    creationTimestamp: "2026-12-31T17:22:50Z"
    generation: 1
    name: why
    namespace: default
    resourceVersion: "990"
    uid: d4c1719c-0f77-4490-9491-2a01596f411f
  spec:
    question: '{"explain":"web-5bbf8456f8-q7xbr"}'
  status:
    answer: H4sIAAAAAAAE/3WQS04DMQyG9z2Fd4DEhIL6gEo9ABuoBBwgM/kzjZom09hRmZ4el0qs6C6K/f0Pb7IjB29rlIcj2mbetv55Nl/45+aw/G4LlZqYcqKUHSg0U7/Ei58tvJ1NfYcp7il7knEA7ecm2tLDTDbRis9lv8kxdCNJCTZSga8MpiB8VWxFO2Bg9YsjOSvWnHICrddq4lFC6i8ft+cZbS2rkiIjndfuDL0KsdiR70lHsgUNlwSBL5K2uiBwZvKps99GCXAqItRnhdL5TV1OrJx6BC1++5UcSpUQwwnuTpNQEBrURbmjmbz7SzKmCC/Ual8VH3KOfKOlDzUU7JGEV7RcXlsXG5IQXI/VW/7otnA1QoHFf8DfBRkRneRCkrVo7kezqy1KgoBNyA8nPd66cgPL0jzaFT2ZH31wru/wAQAA
    error: ""
kind: List
metadata:
  resourceVersion: ""
