# Where an instance's capacity comes from, in an AWSMachine or a launch template.
- name: spot-options
  path: spec.spotMarketOptions
  each: parent.?marketType.orValue('Spot') == 'Spot' && !has(parent.capacityReservationId)
  message: cannot be given beside a capacityReservationId, or a marketType other than Spot
- name: market-type
  path: spec.marketType
  each: self == 'OnDemand' || (self == 'CapacityBlock') == has(parent.capacityReservationId)
  message: needs a capacityReservationId if it is CapacityBlock, and can have none if it is Spot
- name: reservation-preference
  path: spec.capacityReservationPreference
  each: self in ['', 'CapacityReservationsOnly'] || !has(parent.capacityReservationId)
  message: can only be CapacityReservationsOnly beside a capacityReservationId
